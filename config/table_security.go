package config

import (
	"errors"
	"slices"
)

const registryPrefix = "schema.registry."

var storeType = oneOf("JKS", "PKCS12", "PEM").or(map[string]string{"p12": "PKCS12", "pkcs#12": "PKCS12"})

// tlsProperties lists the TLS settings of the brokers, or with a prefix those
// of the registry.
func tlsProperties(prefix string) []property {
	properties := []property{
		{
			name: "ssl.truststore.location", aliases: []string{"ssl.ca.location"}, kind: filePath,
			rivals: []string{"ssl.truststore.certificates"},
			unset:  "the system's authorities", doc: "The authorities to trust: a JKS, PKCS#12 or PEM file, or a folder of PEM files.",
		},
		{
			name: "ssl.truststore.certificates", aliases: []string{"ssl.ca.pem"}, kind: pemText,
			rivals: []string{"ssl.truststore.location"}, doc: "The same, as text.",
		},
		{name: "ssl.truststore.password", kind: anyText, secret: true, doc: "Opens the trust store."},
		{name: "ssl.truststore.type", kind: storeType, doc: "The file's contents decide, whichever is declared."},
		{
			name: "ssl.keystore.location", kind: filePath,
			rivals: []string{"ssl.keystore.key", "ssl.key.location", "ssl.keystore.certificate.chain", "ssl.certificate.location"},
			doc:    "The client's key and certificates for mutual TLS: a JKS, PKCS#12 or PEM file.",
		},
		{name: "ssl.keystore.password", kind: anyText, secret: true, doc: "Opens the key store."},
		{name: "ssl.keystore.type", kind: storeType, doc: "The file's contents decide, whichever is declared."},
		{
			name: "ssl.keystore.key", aliases: []string{"ssl.key.pem"}, kind: pemText, secret: true,
			rivals: []string{"ssl.keystore.location", "ssl.key.location"}, doc: "The client's key, plain or encrypted.",
		},
		{name: "ssl.key.location", kind: filePath, rivals: []string{"ssl.keystore.location", "ssl.keystore.key"}, doc: "The same, in a file."},
		{
			name: "ssl.keystore.certificate.chain", aliases: []string{"ssl.certificate.pem"}, kind: pemText,
			rivals: []string{"ssl.keystore.location", "ssl.certificate.location"}, doc: "The client's certificate, then its issuers'.",
		},
		{
			name: "ssl.certificate.location", kind: filePath,
			rivals: []string{"ssl.keystore.location", "ssl.keystore.certificate.chain"}, doc: "The same, in a file.",
		},
		{name: "ssl.key.password", kind: anyText, secret: true, unset: "the key store's", doc: "Decrypts the key."},
		{
			name: "ssl.endpoint.identification.algorithm", kind: oneOf("https", "none"), unset: "`https`",
			doc: "`none` or an empty value skips the host name check. The chain is still verified.",
		},
		{
			name: "enable.ssl.certificate.verification", unset: "`true`", doc: "`false` is refused.",
			kind: oneOf("true").refusing("false",
				errors.New("certificates are always verified; name the server's authority in ssl.ca.location")),
		},
		{name: "ssl.protocol", kind: oneOf("TLS", "TLSv1.2", "TLSv1.3"), unset: "`TLSv1.3`", doc: "The newest version to offer."},
		{
			name: "ssl.enabled.protocols", kind: listOf(oneOf("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3")),
			unset: "`TLSv1.2,TLSv1.3`", doc: "The versions to allow. Those before 1.2 are never used.",
		},
		{name: "ssl.cipher.suites", kind: listOf(oneLine), unset: "Go's", doc: "The suites to allow, by their IANA names."},
		{name: "ssl.keymanager.algorithm", kind: oneOf("SunX509", "PKIX"), doc: "No effect."},
		{name: "ssl.trustmanager.algorithm", kind: oneOf("SunX509", "PKIX"), doc: "No effect."},
	}
	for i := range properties {
		p := &properties[i]
		p.name = prefix + p.name
		for _, names := range [][]string{p.aliases, p.rivals} {
			for j := range names {
				names[j] = prefix + names[j]
			}
		}
	}
	return properties
}

var saslProperties = []property{
	{
		name: "sasl.mechanism", aliases: []string{"sasl.mechanisms"}, doc: "Required for SASL. Kerberos and AWS IAM are refused.",
		kind: oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER").refusing("gssapi", errKerberos).refusing("aws", errAWS),
	},
	{
		name: "sasl.jaas.config", kind: jaasText, secret: true, rivals: []string{"sasl.username", "sasl.password"},
		doc: "One `PlainLoginModule`, `ScramLoginModule` or `OAuthBearerLoginModule` entry.",
	},
	{name: "sasl.username", kind: oneLine, rivals: []string{"sasl.jaas.config"}, doc: "For PLAIN and SCRAM."},
	{name: "sasl.password", kind: anyText, secret: true, rivals: []string{"sasl.jaas.config"}, doc: "For PLAIN and SCRAM."},
	{name: "sasl.oauthbearer.token.endpoint.url", kind: httpURL, doc: "Where to exchange the client's credentials for a token."},
	{
		name: "sasl.oauthbearer.client.credentials.client.id", aliases: []string{"sasl.oauthbearer.client.id"}, kind: oneLine,
		unset: "the JAAS option `clientId`", doc: "The OAuth client.",
	},
	{
		name: "sasl.oauthbearer.client.credentials.client.secret", aliases: []string{"sasl.oauthbearer.client.secret"},
		kind: anyText, secret: true, unset: "the JAAS option `clientSecret`", doc: "Its secret.",
	},
	{name: "sasl.oauthbearer.scope", kind: oneLine, unset: "the JAAS option `scope`", doc: "The scope to ask for."},
	{
		name: "sasl.oauthbearer.extensions", kind: listOf(kind{"`name=value`", parseLine}), secret: true,
		unset: "the JAAS options `extension_*`", doc: "Sent to the broker with the token.",
	},
	{
		name: "sasl.oauthbearer.header.urlencode", kind: boolean, unset: "`false`",
		doc: "Form-encodes the id and secret before they go into the `Authorization` header.",
	},
	{name: "https.ca.location", kind: filePath, unset: "the JAAS options `ssl.*`, else the system's authorities", doc: "The authorities to trust at the token endpoint."},
	{name: "sasl.oauthbearer.method", kind: oneOf("oidc"), doc: "No effect."},
	{
		name: "sasl.login.callback.handler.class", doc: "No effect.",
		kind: className(map[string]string{"OAuthBearerLoginCallbackHandler": "OAuthBearerLoginCallbackHandler"},
			"Hark runs no Java classes, and gets tokens with client credentials only").refusing("amazon.msk", errAWS),
	},
	{
		name: "sasl.oauthbearer.jwt.retriever.class", doc: "No effect.",
		kind: className(map[string]string{"ClientCredentialsJwtRetriever": "ClientCredentialsJwtRetriever", "DefaultJwtRetriever": "DefaultJwtRetriever"},
			"Hark gets tokens with client credentials only"),
	},
	{name: "sasl.login.connect.timeout.ms", kind: atLeast(1), unset: "10000", doc: "With the next, bounds a request for a token."},
	{name: "sasl.login.read.timeout.ms", kind: atLeast(1), unset: "10000", doc: "The two are added."},
}

var registryProperties = slices.Concat([]property{{
	name: "schema.registry.url", kind: listOf(httpURL), vital: true,
	doc: "The registry's replicas. A URL may hold `user:password@`.",
}}, alsoPrefixed([]property{
	{
		name: "basic.auth.credentials.source", kind: oneOf("USER_INFO", "URL", "SASL_INHERIT"), rivals: bearerRivals,
		unset: "whichever of the first two is given", doc: "`SASL_INHERIT` uses the brokers' user name and password.",
	},
	{name: "basic.auth.user.info", kind: kind{"`user:password`", anyText.parse}, secret: true, rivals: bearerRivals, doc: "For `USER_INFO`."},
	{
		name: "bearer.auth.credentials.source", kind: oneOf("STATIC_TOKEN", "OAUTHBEARER", "SASL_OAUTHBEARER_INHERIT"), rivals: basicRivals,
		unset: "`STATIC_TOKEN` if a token is given", doc: "`SASL_OAUTHBEARER_INHERIT` uses the brokers' OAuth client.",
	},
	{name: "bearer.auth.token", kind: oneLine, secret: true, rivals: basicRivals, doc: "For `STATIC_TOKEN`."},
	{name: "bearer.auth.issuer.endpoint.url", kind: httpURL, doc: "For `OAUTHBEARER`: the token endpoint."},
	{name: "bearer.auth.client.id", kind: oneLine, doc: "For `OAUTHBEARER`."},
	{name: "bearer.auth.client.secret", kind: anyText, secret: true, doc: "For `OAUTHBEARER`."},
	{name: "bearer.auth.scope", kind: oneLine, doc: "For `OAUTHBEARER`."},
	{name: "bearer.auth.logical.cluster", kind: oneLine, doc: "Sent as the header `target-sr-cluster`."},
	{name: "bearer.auth.identity.pool.id", kind: oneLine, doc: "Sent as the header `Confluent-Identity-Pool-Id`."},
}))

var (
	basicRivals  = []string{"basic.auth.credentials.source", "basic.auth.user.info"}
	bearerRivals = []string{"bearer.auth.credentials.source", "bearer.auth.token"}
)

// alsoPrefixed lets each property be written with "schema.registry." before
// it, as Confluent's client does.
func alsoPrefixed(properties []property) []property {
	for i := range properties {
		properties[i].aliases = []string{registryPrefix + properties[i].name}
	}
	return properties
}
