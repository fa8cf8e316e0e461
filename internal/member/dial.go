package member

import (
	"context"
	"errors"
	"net"

	"github.com/twmb/franz-go/pkg/kgo"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// patientDialer returns the option that lets a member of a group ride out a moment
// in which every broker refuses connections, as when the only one restarts.
//
// franz-go gives up its partitions as soon as it cannot look its coordinator up,
// though the group still counts on it, and finished work would run again. It
// retries a dial that timed out until the session would have, so a refusal is made
// to look like one.
func (s *session) patientDialer() (kgo.Opt, error) {
	unused, err := kgo.NewClient(s.ClientOptions...) // options can be read only from a client
	if err != nil {
		return nil, err
	}
	defer unused.Close()
	dial := unused.OptValue(kgo.Dialer).(dialFunc)
	return kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if refused, ok := errors.AsType[*net.OpError](err); ok && refused.Op == "dial" && s.hasJoined() {
			refused.Err = passingError{refused.Err}
		}
		return conn, err
	}), nil
}

func (s *session) hasJoined() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.memberID != ""
}

// passingError is an error that says that it is worth trying again.
type passingError struct{ error }

func (p passingError) Unwrap() error { return p.error }
func (passingError) Timeout() bool   { return true }
func (passingError) Temporary() bool { return true }
