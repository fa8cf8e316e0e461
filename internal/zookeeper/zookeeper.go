// Package zookeeper reads what Kafka before version 4 keeps in ZooKeeper: the
// brokers' addresses, and the offsets of old groups. It never writes there.
//
// It imports config and broker. The root package must not import it.
package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
)

const (
	sessionTime = 10 * time.Second
	// maxReply is four times what a server stores in a node by default. Without a
	// limit, the first bytes of another protocol's reply would be taken for a size.
	maxReply = 4 << 20
)

// A tree is the part of an ensemble's data that is under the chroot. A node that
// does not exist is empty.
type tree interface {
	children(path string) ([]string, error)
	data(path string) ([]byte, error)
}

type session struct {
	conn   *zk.Conn
	chroot string
}

func (s session) children(path string) ([]string, error) {
	names, _, err := s.conn.Children(s.chroot + path)
	return names, s.describe(path, err)
}

func (s session) data(path string) ([]byte, error) {
	data, _, err := s.conn.Get(s.chroot + path)
	return data, s.describe(path, err)
}

func (s session) describe(path string, err error) error {
	switch {
	case err == nil, errors.Is(err, zk.ErrNoNode):
		return nil
	case errors.Is(err, zk.ErrNoAuth), errors.Is(err, zk.ErrInvalidPath):
		return fmt.Errorf("reading %s: %w", s.chroot+path, err)
	}
	return errAway
}

var errAway = errors.New("no server answered")

// visit calls read on each server in turn, until one answers or the timeout ends.
func visit[T any](ctx context.Context, ensemble config.ZooKeeper, read func(tree) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, ensemble.Timeout)
	defer cancel()
	// A silent server must leave time for the others.
	share, turn := ensemble.Timeout/time.Duration(len(ensemble.Servers)), 0
	away := broker.Retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, share)
		defer cancel()
		turn++
		if result, err = ask(ctx, ensemble.Servers[(turn-1)%len(ensemble.Servers)], ensemble.Chroot, read); errors.Is(err, errAway) {
			return err
		}
		return nil
	})
	if away != nil {
		away = fmt.Errorf("%w within %v; check the address, or raise the connection timeout", away, ensemble.Timeout)
	}
	if err = cmp.Or(away, err); err != nil {
		err = fmt.Errorf("asking ZooKeeper at %s%s: %w", strings.Join(ensemble.Servers, ","), ensemble.Chroot, err)
	}
	return result, err
}

// ask takes one server at a time, because the client refuses a whole ensemble if
// one name in it does not resolve.
func ask[T any](ctx context.Context, server, chroot string, read func(tree) (T, error)) (none T, _ error) {
	type answer struct {
		result T
		err    error
	}
	answered := make(chan answer, 1)
	go func() { // the client takes no context
		conn, _, err := zk.Connect([]string{server}, sessionTime, zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxBufferSize(maxReply))
		if err != nil {
			answered <- answer{err: fmt.Errorf("%w (%w)", errAway, err)}
			return
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, conn.Close)()
		result, err := read(session{conn, chroot})
		answered <- answer{result, err}
	}()
	select {
	case a := <-answered:
		return a.result, a.err
	case <-ctx.Done():
		return none, errAway
	}
}
