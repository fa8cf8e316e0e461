package script

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

type silentService struct{}

func (silentService) RoundTrip(*http.Request) (*http.Response, error) { return nil, io.EOF }

// TestFetchesInFlightAreBounded has no script, which would take seconds to start so many.
func TestFetchesInFlightAreBounded(t *testing.T) {
	in := &instance{options: &Options{Transport: silentService{}}, loop: newLoop()}
	in.ctx = t.Context()
	fetch := func(id int) error {
		_, err := in.fetch(args{float64(id), args{[]byte("GET"), []byte("http://service.invalid/")}})
		return err
	}
	for id := range maxFetches {
		if err := fetch(id); err != nil {
			t.Fatal(id, err)
		}
	}
	if err := fetch(maxFetches); err == nil || !strings.Contains(err.Error(), "more than 4096 fetches") {
		t.Errorf("got %v", err)
	}
	in.next()
	if err := fetch(maxFetches); err != nil {
		t.Errorf("after one has ended: %v", err)
	}
}
