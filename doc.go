// Package hark turns a Kafka topic and a function into a production consumer.
//
// A [Listener] names the topics, the group and the [Handler]. [Run] runs listeners
// until its context ends; a [Runtime] does so in the background of a larger
// program, and starts and stops them one by one.
//
// An offset is committed only once its record is finished: the handler has
// succeeded and its sends are acknowledged, or the record is in the dead-letter
// topic, or an operator has skipped it. Records run concurrently, in the [Order]
// that the listener asks for, and a clean stop or rebalance repeats none of them.
//
// The package links no script engine, bundler or embedded broker.
package hark
