#!/usr/bin/env bash
# Makes the tests' keys and stores in the current folder, with openssl and keytool.
set -euo pipefail

readonly store=store-hunter2 key=key-hunter2
keytool() { command keytool -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -noprompt "$@"; }

for name in ca stranger; do
	openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj "/CN=$name" -keyout $name.key -out $name.crt
done

# issue NAME COMMON_NAME DAYS [REQUEST_OPTION]...
issue() {
	openssl req -new -newkey rsa:2048 -nodes -subj "/CN=$2" -keyout "$1.key" "${@:4}" |
		openssl x509 -req -CA ca.crt -CAkey ca.key -days "$3" -copy_extensions copy -out "$1.crt"
	cat "$1.key" "$1.crt" >"$1.pem"
}
issue broker broker 2 -addext subjectAltName=DNS:localhost
issue unnamed localhost 2
issue expired broker -1 -addext subjectAltName=DNS:localhost
issue client client 2

export_client() { openssl pkcs12 -export -inkey client.key -in client.crt -certfile ca.crt -passout pass:$store "$@"; }
export_client -out openssl.p12
export_client -out legacy.p12 -legacy
openssl pkcs8 -topk8 -in client.key -v1 PBE-SHA1-3DES -passout pass:$key -out 3des.key
openssl pkcs8 -topk8 -in client.key -v2 aes-256-cbc -passout pass:$key -out aes.key
openssl rsa -in client.key -traditional -aes256 -passout pass:$key -out traditional.key
cat 3des.key client.crt >encrypted.pem

convert() { keytool -importkeystore -srckeystore openssl.p12 -srcstorepass $store -deststorepass $store "$@"; }
convert -destkeystore keytool.p12 -deststoretype PKCS12
convert -destkeystore keytool.jks -deststoretype JKS -srcalias 1 -destkeypass $key

trust() { keytool -importcert -file ca.crt -alias ca -storepass $store "$@"; }
trust -keystore trust.jks -storetype JKS
trust -keystore trust.p12 -storetype PKCS12
trust -keystore legacy-trust.jks -storetype PKCS12 -J-Dkeystore.pkcs12.legacy
cp keytool.p12 both.p12
trust -keystore both.p12
