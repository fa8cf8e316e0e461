// Command payments is the HTTP service that the checkout example calls. It moves
// no money: it approves each charge up to a limit.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
)

const limitCents = 100_000

func main() {
	addr := flag.String("addr", "127.0.0.1:8081", "the address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	http.HandleFunc("POST /charges", charge)
	log.Fatal(http.Serve(listener, nil))
}

func charge(w http.ResponseWriter, r *http.Request) {
	var request struct{ Cents int }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status := "paid"
	if request.Cents > limitCents {
		status = "declined"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"status":%q}`, status)
}
