// Package faults runs real hark processes against three Kafka brokers while things
// break, and has package history check what their handlers finished.
//
// Its tests run a short slice by default. make faults runs the whole campaign.
package faults
