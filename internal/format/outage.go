package format

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/hark/hark/internal/failure"
)

const (
	outageRetry  = 500 * time.Millisecond
	outageRemind = 30 * time.Second
)

// Outlast is for callers that have no listener to wait for them. Given the error
// of a first try, it tries again for as long as the registry is away. It gives up
// when ctx ends, or after patience unless that is 0.
func Outlast(ctx context.Context, logger *slog.Logger, patience time.Duration, err error, try func() error) error {
	var logged time.Time
	for began := time.Now(); ; err = try() {
		kind, wait := failure.Classify(err)
		if kind != failure.Unavailable || patience > 0 && time.Since(began) >= patience {
			return err
		}
		if time.Since(logged) >= outageRemind && ctx.Err() == nil {
			logged = time.Now()
			logger.Warn("waiting for the schema registry", "error", err)
		}
		select {
		case <-time.After(max(wait, outageRetry)):
		case <-ctx.Done():
			return failure.Mark(fmt.Errorf("%w while waiting: %w", ctx.Err(), err), failure.Unavailable, 0)
		}
	}
}
