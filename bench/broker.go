package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// startBroker starts a broker with a plain listener and one for TLS, and returns what stops it.
func (b *Bench) startBroker(ctx context.Context) (stop func() error, err error) {
	script, dir, pair := inRepo("scripts/kafka"), filepath.Join(b.scratch, "kafka"), filepath.Join(b.scratch, "broker.pem")
	if _, err := output(ctx, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=broker",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pair, "-out", pair); err != nil {
		return nil, err
	}
	b.brokers, err = output(ctx, script, "start", dir, "--bench", "--owner", strconv.Itoa(os.Getpid()), "--listener", "TLS:SSL",
		"--property", "ssl.keystore.type=PEM", "--property", "ssl.keystore.location="+pair)
	return func() error {
		_, err := output(context.WithoutCancel(ctx), script, "stop", dir)
		return err
	}, err
}

// overTLS is the Setup of a row whose contenders connect with TLS.
func overTLS(_ context.Context, b *Bench) ([]string, error) {
	address, err := os.ReadFile(filepath.Join(b.scratch, "kafka", "TLS.addresses"))
	if err != nil {
		return nil, errors.New("it needs the benchmark's own broker; leave -brokers out")
	}
	return []string{"BENCH_BROKERS=" + strings.TrimSpace(string(address)), "BENCH_CA=" + filepath.Join(b.scratch, "broker.pem")}, nil
}
