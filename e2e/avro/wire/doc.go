// Package wire holds the types generated from the tests' schemas.
package wire

//go:generate go run -C ../../.. ./cmd/hark gen go -o e2e/avro/wire/types.go e2e/avro/testdata/schemas
