package security_test

import "strings"

// Parts of properties files. In a file, the last of two equal names wins.
const (
	trustPEM = `
ssl.truststore.type=PEM
ssl.truststore.location=${STORES}/ca.crt
`
	serverTLS = "bootstrap.servers=${TLS}\nsecurity.protocol=SSL\n"
	mutualTLS = "bootstrap.servers=${MUTUAL}\nsecurity.protocol=SSL\n"
	loginTLS  = "bootstrap.servers=${LOGIN}\nsecurity.protocol=SASL_SSL" + trustPEM
	stores    = mutualTLS + "ssl.keystore.password=store-hunter2\nssl.truststore.password=store-hunter2\n"

	plain = `
sasl.mechanism=PLAIN
sasl.jaas.config=${MODULES}plain.PlainLoginModule required \
    username="ann" \
    password="${PASSWORD}";
`
	scram = "sasl.jaas.config=${MODULES}scram.ScramLoginModule required username='ann' password='hunter2';\n"
	oauth = loginTLS + `
sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=${MODULES}oauthbearer.OAuthBearerLoginCallbackHandler
sasl.oauthbearer.token.endpoint.url=${ISSUER}/token
sasl.jaas.config=${MODULES}oauthbearer.OAuthBearerLoginModule required clientId="app" clientSecret='${PASSWORD}' \
    scope="read" extension_tenant="shop";
`
	jks = stores + `
ssl.keystore.location=${STORES}/keytool.jks
ssl.key.password=key-hunter2
ssl.truststore.location=${STORES}/trust.jks
`
	pkcs12 = stores + `
ssl.keystore.type=PKCS12
ssl.keystore.location=${STORES}/keytool.p12
ssl.truststore.type=PKCS12
ssl.truststore.location=${STORES}/trust.p12
`
	pemText = mutualTLS + `
ssl.truststore.type=PEM
ssl.truststore.certificates=${ca.crt}
ssl.keystore.type=PEM
ssl.keystore.certificate.chain=${client.crt}
ssl.keystore.key=${client.key}
`
	pemFile = mutualTLS + trustPEM + "ssl.keystore.type=PEM\nssl.keystore.location=${STORES}/client.pem\n"

	librdkafka = mutualTLS + `
ssl.ca.location=${STORES}/ca.crt
ssl.certificate.location=${STORES}/client.crt
ssl.key.password=key-hunter2
`
)

// sharedFiles work for Java's console consumer and for Hark.
var sharedFiles = map[string]string{
	"TLS":                          serverTLS + trustPEM,
	"TLS 1.2 with one suite":       serverTLS + trustPEM + "ssl.enabled.protocols=TLSv1.2\nssl.cipher.suites=TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
	"host in the common name":      serverTLS + trustPEM + "bootstrap.servers=${UNNAMED}",
	"host name unchecked":          serverTLS + trustPEM + "bootstrap.servers=${TLS_BY_ADDRESS}\nssl.endpoint.identification.algorithm=",
	"JKS":                          jks,
	"JKS trust without a password": serverTLS + "ssl.truststore.location=${STORES}/trust.jks",
	"JKS declared as PKCS12":       jks + "ssl.keystore.type=PKCS12\nssl.truststore.type=PKCS12",
	"PKCS12 from keytool":          pkcs12,
	"PKCS12 from openssl":          pkcs12 + "ssl.keystore.location=${STORES}/openssl.p12",
	"one PKCS12 as both stores":    pkcs12 + "ssl.keystore.location=${STORES}/both.p12\nssl.truststore.location=${STORES}/both.p12",
	"legacy PKCS12 declared as JKS": pkcs12 + "ssl.keystore.location=${STORES}/legacy.p12\n" +
		"ssl.truststore.type=jks\nssl.truststore.location=${STORES}/legacy-trust.jks",
	"PEM file":           pemFile,
	"encrypted PEM file": pemFile + "ssl.keystore.location=${STORES}/encrypted.pem\nssl.key.password=key-hunter2",
	"PEM text":           pemText,
	"encrypted PEM text": pemText + "ssl.keystore.key=${3des.key}\nssl.key.password=key-hunter2",

	"PLAIN":             loginTLS + plain,
	"PLAIN without TLS": "bootstrap.servers=${CLEAR}\nsecurity.protocol=SASL_PLAINTEXT" + plain,
	"SCRAM-SHA-256":     loginTLS + scram + "sasl.mechanism=SCRAM-SHA-256",
	"SCRAM-SHA-512":     loginTLS + scram + "sasl.mechanism=SCRAM-SHA-512",
	"OAUTHBEARER":       oauth,
	"OAUTHBEARER without JAAS options": oauth + `sasl.jaas.config=${MODULES}oauthbearer.OAuthBearerLoginModule required;
sasl.oauthbearer.client.credentials.client.id=app
sasl.oauthbearer.client.credentials.client.secret=${PASSWORD}
sasl.oauthbearer.scope=read`,
	"escapes in a password": loginTLS + plain +
		`sasl.jaas.config=${MODULES}plain.PlainLoginModule required username=escaped password='bl\u00e5 "hunter\\62" \\\\';`,
	"as saved on Windows": strings.ReplaceAll("# Blåbær AS\n\n"+loginTLS+plain+
		"! for another tool\napplication.id shop\nbootstrap.servers : ${LOGIN}, ${LOGIN}  \nsecurity.protocol = sasl_ssl \t\n", "\n", "\r\n"),
}

// harkFiles use spellings or key formats that Java's client does not read.
var harkFiles = map[string]string{
	"librdkafka with an AES key":        librdkafka + "ssl.key.location=${STORES}/aes.key",
	"librdkafka with a traditional key": librdkafka + "ssl.key.location=${STORES}/traditional.key",
	"librdkafka with SCRAM":             loginTLS + "sasl.mechanisms=SCRAM-SHA-512\nsasl.username=ann\nsasl.password=hunter2",
	"a byte-order mark":                 "\ufeff" + loginTLS + plain,
}

// badFiles never connect. Each has hark check's exit code and the cause that it names.
var badFiles = map[string]struct {
	text  string
	code  int
	cause string
}{
	"wrong authority": {serverTLS + "ssl.ca.location=${STORES}/stranger.crt", 1, "authority that is not trusted"},
	"wrong authority with the host name unchecked": {
		serverTLS + "ssl.ca.location=${STORES}/stranger.crt\nssl.endpoint.identification.algorithm=", 1, "authority that is not trusted",
	},
	"wrong host name":        {serverTLS + trustPEM + "bootstrap.servers=${TLS_BY_ADDRESS}", 1, "for another host name"},
	"expired broker":         {serverTLS + trustPEM + "bootstrap.servers=${EXPIRED}", 1, "server's certificate has expired"},
	"expired client":         {pemFile + "ssl.keystore.location=${STORES}/expired.pem", 1, "client's certificate has expired"},
	"no client certificate":  {mutualTLS + trustPEM, 1, "client certificate"},
	"TLS to a plain port":    {serverTLS + trustPEM + "bootstrap.servers=${OPEN}", 1, "looks like a plaintext port"},
	"plaintext to TLS":       {"bootstrap.servers=${TLS}", 1, "this port wants TLS"},
	"no login":               {"bootstrap.servers=${CLEAR}", 1, "a login"},
	"login to an open port":  {"bootstrap.servers=${OPEN}\nsecurity.protocol=SASL_PLAINTEXT" + plain, 1, "does not use SASL"},
	"mechanism not offered":  {"bootstrap.servers=${CLEAR}\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-256\n" + scram, 1, "does not offer"},
	"wrong PLAIN password":   {loginTLS + scram + "sasl.mechanism=PLAIN", 1, "refused the login"},
	"wrong SCRAM password":   {loginTLS + plain + "sasl.mechanism=SCRAM-SHA-512", 1, "refused the login"},
	"wrong client secret":    {oauth + "sasl.oauthbearer.client.secret=not-hunter2", 1, "token endpoint refused"},
	"token for another":      {oauth + "sasl.oauthbearer.client.id=misdirected", 1, "refused the login"},
	"wrong JKS password":     {jks + "ssl.keystore.password=not-hunter2", 2, "password is wrong or missing; check ssl.keystore.password"},
	"wrong JKS key password": {jks + "ssl.key.password=not-hunter2", 2, "password is wrong or missing; check ssl.key.password"},
	"wrong PKCS12 password":  {pkcs12 + "ssl.truststore.password=not-hunter2", 2, "password is wrong or missing; check ssl.truststore.password"},
	"wrong PEM password":     {pemText + "ssl.keystore.key=${3des.key}\nssl.key.password=not-hunter2", 2, "password is wrong or missing; check ssl.key.password"},
}
