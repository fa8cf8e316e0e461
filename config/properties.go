// Package config reads Hark's settings and Kafka client properties.
package config

// Properties is an immutable set of client properties under their Java names.
type Properties struct{}
