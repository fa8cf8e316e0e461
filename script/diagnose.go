package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// maxCompileErrors keeps the first error on the screen.
const maxCompileErrors = 10

func compileError(dir, file string, messages []api.Message) error {
	var errs []error
	for _, m := range messages[:min(len(messages), maxCompileErrors)] {
		place := file
		if at := m.Location; at != nil && !isOwn(at.File) {
			if err := checkEncoding(dir, at.File); err != nil {
				return err
			}
			place = fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column+1)
		}
		errs = append(errs, fmt.Errorf("%s: %s", place, explain(m)))
	}
	return errors.Join(errs...)
}

var unresolved = regexp.MustCompile(`^Could not resolve "(.*)"$`)

// explain rewrites esbuild's advice where it is about esbuild's own options.
func explain(m api.Message) string {
	if match := unresolved.FindStringSubmatch(m.Text); match != nil {
		return explainImport(match[1], m.Notes)
	}
	text := strings.ReplaceAll(m.Text, namespace+":", "")
	if m.Location != nil && m.Location.Suggestion != "" {
		return fmt.Sprintf("%s; try %q there", text, m.Location.Suggestion)
	}
	if len(m.Notes) > 0 {
		note := m.Notes[0]
		text += "; " + strings.TrimSuffix(note.Text, ":")
		if at := note.Location; at != nil && !isOwn(at.File) {
			text += fmt.Sprintf(" (%s:%d)", at.File, at.Line)
		}
	}
	return text
}

var insteadOfNode = map[string]string{
	"buffer":      "Uint8Array, TextEncoder and TextDecoder",
	"console":     "the global console",
	"crypto":      "the global crypto",
	"events":      "the global EventTarget",
	"fs":          "an import of a .json or .txt file, or process.env",
	"http":        "fetch",
	"https":       "fetch",
	"perf_hooks":  "performance.now",
	"process":     "process.env",
	"querystring": "URLSearchParams",
	"timers":      "the global setTimeout",
	"url":         "the globals URL and URLSearchParams",
}

func explainImport(name string, notes []api.Note) string {
	builtIn := slices.ContainsFunc(notes, func(n api.Note) bool { return strings.Contains(n.Text, "built into node") })
	switch module, prefixed := strings.CutPrefix(name, "node:"); {
	case prefixed || builtIn:
		module, _, _ = strings.Cut(module, "/")
		instead, ok := insteadOfNode[module]
		if !ok {
			instead = "a package in pure JavaScript, or an HTTP handler that runs in Node"
		}
		return fmt.Sprintf("%q is a module of Node, which scripts do not run in; use %s", name, instead)
	case strings.HasPrefix(name, "."), strings.HasPrefix(name, "/"):
		return fmt.Sprintf("there is no file %q; a path starts with ./ or ../, from the file that imports it", name)
	default:
		return fmt.Sprintf("there is no package %q; run npm install in the app folder, or start the path of a file with ./", name)
	}
}

// bundleName is what the engine's stack traces call a bundle.
const bundleName = "<hark bundle>"

var (
	bundlePosition = regexp.MustCompile(bundleName + `:(\d+):(\d+)`)
	// ownFrame is a line of a stack trace that would only distract.
	ownFrame = regexp.MustCompile(`(?m)\n? *at (.*\()?(` + runtimeName + `|` + entryName + `|` + namespace + `|` + bundleName + `|native).*$`)
)

// locate gives a stack trace the positions of the source files.
func (p *Program) locate(trace string) string {
	sources, err := p.sourceMap()
	if err != nil {
		return trace
	}
	trace = bundlePosition.ReplaceAllStringFunc(trace, func(position string) string {
		match := bundlePosition.FindStringSubmatch(position)
		line, _ := strconv.Atoi(match[1])
		column, _ := strconv.Atoi(match[2])
		// The bundle starts on the second line, and a map counts columns from 0.
		if file, _, line, column, ok := sources.Source(line-1, column-1); ok {
			return fmt.Sprintf("%s:%d:%d", file, line, column+1)
		}
		return position
	})
	return strings.Trim(ownFrame.ReplaceAllString(trace, ""), "\n")
}

// locateIn is locate for output that may hold a trace, as when a script logs an
// error's stack. Anything else is left as written.
func (p *Program) locateIn(text string) string {
	if !strings.Contains(text, bundleName) {
		return text
	}
	return p.locate(text)
}
