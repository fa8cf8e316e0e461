// Package broker owns the short conversations that a command has with a cluster
// before its real work: is anyone there, and how many partitions has this topic.
//
// It imports config and diagnose.
package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/diagnose"
)

const (
	retryTime = 200 * time.Millisecond
	// creationTime is how long a topic that was asked for may take to appear.
	creationTime = 5 * time.Second
)

// Connect returns a client once a broker has answered it. It tries each address
// once, so that a mistyped one is an error at once. The caller closes the client.
func Connect(ctx context.Context, properties config.Properties) (*kgo.Client, error) {
	options, err := properties.ClientOptions()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	// A handshake with a silent server does not watch ctx.
	answered := make(chan error, 1)
	go func() { answered <- client.Ping(ctx) }()
	select {
	case err = <-answered:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		go client.Close()
		return nil, diagnose.Explain(fmt.Errorf("connecting to Kafka at %s: %w", strings.Join(properties.Brokers(), ","), err))
	}
	return client, nil
}

// Reach is [Connect] for a caller that needs no client.
func Reach(ctx context.Context, properties config.Properties) error {
	client, err := Connect(ctx, properties)
	if err == nil {
		client.Close()
	}
	return err
}

// Retry calls try until it succeeds or ctx ends. It returns the last error that
// was not caused by that end, as it says more.
func Retry(ctx context.Context, try func() error) (last error) {
	for {
		err := try()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(retryTime):
		case <-ctx.Done():
			return last
		}
	}
}

// Partitions counts the partitions of a topic that is about to be written to. As
// with Java's producer, a broker that creates topics on demand creates this one.
func Partitions(ctx context.Context, client *kgo.Client, topic string) (int32, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true
	waiting, cancel := context.WithTimeout(ctx, creationTime)
	defer cancel()
	var count int
	var final error
	missing := Retry(waiting, func() error {
		response, err := request.RequestWith(ctx, client)
		if err == nil && len(response.Topics) > 0 {
			count, err = len(response.Topics[0].Partitions), kerr.ErrorForCode(response.Topics[0].ErrorCode)
		}
		switch {
		case kerr.IsRetriable(err):
			return err
		case err == nil && count == 0:
			return kerr.LeaderNotAvailable
		}
		final = err
		return nil
	})
	if err := errors.Join(missing, final); err != nil {
		return 0, diagnose.Explain(fmt.Errorf("looking up topic %q: %w", topic, err))
	}
	return int32(count), nil
}
