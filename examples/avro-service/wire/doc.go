// Package wire holds the types generated from the schemas. Only the listener uses them.
package wire

//go:generate go run github.com/hark/hark/cmd/hark gen go -o types.go ../schemas
