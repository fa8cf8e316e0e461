package script_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hark/hark/script"
)

func TestImports(t *testing.T) {
	w := new(world)
	folder := files{
		"main.ts": "\ufeff// saved on Windows\r\n" + `
			import type { Record } from "hark";
			import { Level } from "./lib/level.js";
			import old from "./old.cjs";
			import rates from "./rates.json";
			import { where } from "dual";
			const { late } = await import("./lib/late");
			export const onRecord = (r: Record<string>) => console.log(Level.High, old.name, rates.eur, where, late, r.value);`,
		"lib/level.ts":                   `export enum Level { Low, High }`,
		"lib/late.ts":                    `export const late: string = "late"`,
		"old.cjs":                        `try { require("node:util") } catch {} module.exports = { name: "old" }`,
		"rates.json":                     `{"eur": 1.5}`,
		"node_modules/dual/package.json": `{"exports": {"node": "./node.js", "default": "./pure.js"}}`,
		"node_modules/dual/node.js":      `export { platform as where } from "node:os"`,
		"node_modules/dual/pure.js":      `export const where = "pure"`,
	}
	s := w.open(t, folder)
	w.expect(t, s.Handler(script.Input{}), "1 old 1.5 pure late v", order("v"))

	var names []string
	for _, file := range s.Files() {
		if filepath.IsAbs(file) {
			names = append(names, filepath.Base(file))
		}
	}
	if want := []string{"late.ts", "level.ts", "main.ts", "pure.js", "old.cjs", "rates.json"}; !slices.Equal(names, want) {
		t.Errorf("built from %v", names)
	}
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	for source, want := range map[string]string{
		"\nexport function onRecord( {\n":               `main.ts:3:1: Expected identifier but found end of file`,
		"f(1 2)":                                        `main.ts:1:5: Expected ")" but found "2"; try ")" there`,
		"let a;\nlet a;":                                `main.ts:2:5: The symbol "a" has already been declared; The symbol "a" was originally declared here (main.ts:1)`,
		"\nconsole.log(/(/)":                            `main.ts:2:13: SyntaxError`,
		`import "./lib"`:                                `lib.ts:1:8: there is no file "./missing"`,
		`import "zod"`:                                  `main.ts:1:8: there is no package "zod"; run npm install`,
		`import "node:crypto"`:                          `"node:crypto" is a module of Node, which scripts do not run in; use the global crypto`,
		`require("fs/promises")`:                        `"fs/promises" is a module of Node`,
		`import "@aerokit/sdk/db"`:                      `main.ts:1:8: "@aerokit/sdk/db" is not available; Hark has sdk/kafka`,
		`import { sent } from "hark"; sent()`:           `main.ts:1:10: No matching export in "hark" for import "sent"; try "send" there`,
		"\nconsole.log('caf\xe9')":                      `main.ts:2: the file is not UTF-8`,
		"\xff\xfea\x00":                                 `main.ts:1: the file is not UTF-8`,
		`function onRecord() {}`:                        `main.ts: it exports nothing, but a handler needs`,
		`export async function* onRecord() {}`:          `onRecord is a generator; remove the *`,
		`export function onrecord() {}`:                 `main.ts: it exports onrecord, but a handler needs`,
		`export const onBatch = Date, onRecord = Date;`: `main.ts: it exports both onRecord and onBatch; keep one`,
		"\n\n(null as any).x":                           `running the top level of main.ts: TypeError: cannot read property 'x' of null (main.ts:3:`,
	} {
		p, err := compile(t, files{"main.ts": source, "lib.ts": `import "./missing"`})
		if err == nil {
			_, err = script.Open(t.Context(), p, new(world).options())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\ngot  %v\nwant %s", source, err, want)
		}
	}
}
