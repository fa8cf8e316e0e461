// Package config reads Hark's settings and Kafka client properties, and turns
// them into options for the Kafka client and the schema registry's.
//
// Every program that uses Hark links this package, so it imports only the
// Kafka client and small internal packages that parse files and log in.
package config

import "time"

// Config holds the settings that all listeners of a runtime share. A zero
// field means its default.
type Config struct {
	// Kafka holds the client properties. A listener can override them.
	Kafka Properties
	// Memory bounds the bytes of buffered records, decompressed, over all
	// listeners. The default is 128 MiB.
	Memory int64
	// Grace bounds a stop or a revoke, last commit included. The default is 25 seconds.
	Grace time.Duration
	// CommitInterval is the time between commits. The default is 100 ms.
	CommitInterval time.Duration

	file Value // what [Load] read
}
