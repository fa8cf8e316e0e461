package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"github.com/hark/hark/internal/quickjs"
)

// target is the newest syntax that the engine has in full. esbuild rewrites the rest.
const target = api.ES2023

// A Program is a script and all that it imports, compiled. It is immutable.
type Program struct {
	file  string
	files []string
	code  quickjs.Bytecode
	// sourceMap is parsed at the first stack trace.
	sourceMap func() (*sourcemap.Consumer, error)
}

// Compile bundles file, whose path is relative to dir, without running it. Each
// line of an error has the form "file:line:column: what is wrong; the fix".
func Compile(dir, file string) (*Program, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as esbuild does to each file
	}
	if err != nil {
		return nil, err
	}
	p := &Program{file: strings.TrimPrefix(path.Clean("/"+filepath.ToSlash(file)), "/")}
	if _, err := os.Stat(filepath.Join(dir, p.file)); err != nil {
		return nil, fmt.Errorf("reading a script: %w", err)
	}
	result := api.Build(bundleOptions(dir, p.file))
	if len(result.Errors) > 0 {
		return nil, compileError(dir, p.file, result.Errors)
	}
	var meta struct {
		Inputs map[string]struct{ Format string }
	}
	if err := json.Unmarshal([]byte(result.Metafile), &meta); err != nil {
		return nil, fmt.Errorf("reading the bundler's report: %w", err)
	}
	for _, input := range slices.Sorted(maps.Keys(meta.Inputs)) {
		if isOwn(input) {
			continue
		}
		if err := checkEncoding(dir, input); err != nil {
			return nil, err
		}
		p.files = append(p.files, filepath.Join(dir, input))
	}

	var bundle []byte
	for _, output := range result.OutputFiles {
		if strings.HasSuffix(output.Path, ".js.map") {
			p.sourceMap = sync.OnceValues(func() (*sourcemap.Consumer, error) { return sourcemap.Parse("", output.Contents) })
		} else if strings.HasSuffix(output.Path, ".js") {
			bundle = output.Contents
		}
	}
	// Old scripts assign to variables that they never declare.
	directive := `"use strict";`
	if meta.Inputs[p.file].Format == "cjs" {
		directive = ""
	}
	// As the body of an async function, the top level can await. It starts on a line of its own.
	p.code, err = quickjs.Compile(bundleName, "(async function (__harkLoad, __harkExported) {"+directive+"\n"+string(bundle)+"})")
	if thrown, ok := errors.AsType[*quickjs.ThrownError](err); ok {
		// What esbuild passes through unread, such as a regular expression.
		place := strings.TrimPrefix(strings.TrimSpace(p.locate(thrown.Trace)), "at ")
		if place == "" {
			place = p.file
		}
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return p, err
}

const (
	entryName = "<entry>"
	// namespace holds the files of runtime/modules.
	namespace = "hark-runtime"
)

// isOwn reports that an input of a bundle is no file of the user's.
func isOwn(input string) bool {
	return input == entryName || strings.HasPrefix(input, namespace+":") || strings.HasPrefix(input, "(disabled):")
}

func bundleOptions(dir, file string) api.BuildOptions {
	return api.BuildOptions{
		Stdin: &api.StdinOptions{
			Contents:   fmt.Sprintf("import * as script from %s; __harkExported(script);", strconv.Quote("./"+file)),
			Sourcefile: entryName,
			ResolveDir: dir,
		},
		AbsWorkingDir: dir,
		Outfile:       filepath.Join(dir, "bundle.js"), // never written; the source map's paths are relative to it
		Bundle:        true,
		Format:        api.FormatESModule,
		Target:        target,
		Supported:     map[string]bool{"import-meta": false},
		// A package's build for browsers or workers needs none of Node's modules.
		Platform:   api.PlatformBrowser,
		Conditions: []string{"worker", "module"},
		// For a browser, esbuild would fix this at "development".
		Define: map[string]string{"process.env.NODE_ENV": "process.env.NODE_ENV"},
		// Dirigible's scripts import each other by registry path: "shop/lib".
		NodePaths:      []string{dir},
		Plugins:        []api.Plugin{{Name: namespace, Setup: provideModules}},
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		Metafile:       true,
		LogLevel:       api.LogLevelSilent,
	}
}

func provideModules(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: `^(hark$|(@aerokit/)?sdk/|kafka/(consumer|producer)$)`}, func(a api.OnResolveArgs) (api.OnResolveResult, error) {
		name := strings.TrimPrefix(a.Path, "@aerokit/")
		if _, err := moduleSource(name); err != nil {
			return api.OnResolveResult{}, fmt.Errorf("%q is not available; Hark has sdk/kafka, sdk/log, sdk/http and sdk/core, and fetch reaches other services", a.Path)
		}
		return api.OnResolveResult{Path: name, Namespace: namespace}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: `.`, Namespace: namespace}, func(a api.OnLoadArgs) (api.OnLoadResult, error) {
		source, err := moduleSource(a.Path)
		return api.OnLoadResult{Contents: &source, Loader: api.LoaderTS}, err
	})
}

func moduleSource(name string) (string, error) {
	source, err := runtimeFiles.ReadFile("runtime/modules/" + name + ".ts")
	return string(source), err
}

// checkEncoding refuses what esbuild would silently turn into U+FFFD. A stray
// byte in a package's comment is not the user's to fix.
func checkEncoding(dir, file string) error {
	if strings.Contains(file, "node_modules/") {
		return nil
	}
	source, _ := os.ReadFile(filepath.Join(dir, file)) // if it has gone, its encoding is no matter
	for i, line := range bytes.Split(source, []byte("\n")) {
		if !utf8.Valid(line) {
			return fmt.Errorf("%s:%d: the file is not UTF-8; save it as UTF-8", file, i+1)
		}
	}
	return nil
}
