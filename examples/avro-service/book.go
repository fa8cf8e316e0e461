package main

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
)

// Payment is the service's own type. It knows nothing of Avro.
type Payment struct {
	Cents int64  `json:"cents"`
	Due   string `json:"due"`
	Paid  bool   `json:"paid"`
	Note  string `json:"note,omitempty"`
}

// A Book stands where a real service has its database. Records may repeat after
// a crash, so both of its changes are safe to repeat.
type Book struct {
	payments sync.Map
}

// Put adds or replaces a payment.
func (b *Book) Put(id int64, p Payment) { b.payments.Store(id, p) }

// Delete removes a payment.
func (b *Book) Delete(id int64) { b.payments.Delete(id) }

func (b *Book) servePayment(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	payment, found := b.payments.Load(id)
	if err != nil || !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(payment) // fails only if the client has gone
}
