package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
)

func init() {
	rows = append(rows,
		dataFrameRow("flat", `{"id":%d,"customer":"c-%d","status":%q,"price":%.2f,"paid":%t,"note":"order %x","quantity":%d}`),
		dataFrameRow("nested", `{"id":%d,"customer":{"id":"c-%d","tier":%q},"prices":[%.2f,1],"paid":%t,"tags":["%x"],"quantity":%d}`),
	)
}

func dataFrameRow(name, layout string) Row {
	const peer = "kcat, jsonlite"
	in := &Input{Name: "r-" + name, Records: 500_000, WarmUp: 10_000, Record: func(rng *rand.Rand, _ int) (_, value []byte, _ uint32) {
		id, quantity, status := rng.Uint32N(1e9), rng.Uint32N(100), [...]string{"NEW", "PAID", "SHIPPED"}[rng.IntN(3)]
		return nil, fmt.Appendf(nil, layout, id, rng.IntN(1e5), status, 100*rng.Float64(), rng.IntN(2) == 0, rng.Uint64(), quantity), id + quantity
	}}
	script := inRepo("bench/contenders/r/frame.R")
	return Row{
		Name: "r-" + name, Title: "R, " + name + " JSON into a data frame", Input: in, Setup: installRPackage,
		Contenders: []Contender{
			{Name: "Hark", Program: command("Rscript", script, "hark")},
			{Name: peer, Program: command("Rscript", script, kcat), Input: in.sized(100_000, 10_000)},
		},
		Targets: []Target{
			{Of: "Hark", Metric: perSecond, Against: []string{peer}, Times: 2},
			{Of: "Hark", Metric: perCPUSecond, Against: []string{peer}, Times: 2},
		},
	}
}

func installRPackage(ctx context.Context, b *Bench) ([]string, error) {
	binary, err := goProgram("cmd/hark")(ctx, b)
	if err != nil {
		return nil, err
	}
	library, err := b.once("the R package", func() (string, error) {
		library, err := os.MkdirTemp(b.scratch, "r")
		if err == nil {
			_, err = output(ctx, "R", "CMD", "INSTALL", "--no-docs", "-l", library, inRepo("r"))
		}
		return library, err
	})
	return []string{"R_LIBS=" + library, "HARK_BINARY=" + binary[0], "TMPDIR=" + library}, err
}
