package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/avro/gen"
	"github.com/hark/hark/internal/avro/registry"
	"github.com/hark/hark/internal/avro/schema"
)

func genCommand(in *invocation) *cobra.Command {
	command := &cobra.Command{
		Use:   "gen",
		Short: "Generate Go or TypeScript types from Avro schemas",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return badUsage(errors.New("name a language: hark gen go, or hark gen ts"))
		},
	}

	var goTypes generator
	var pkg string
	golang := goTypes.command(in, "go", "Go types for avro.Into", func(inputs []gen.Input) ([]byte, error) {
		folder, err := filepath.Abs(filepath.Dir(goTypes.out))
		if err != nil {
			return nil, err
		}
		// $GOPACKAGE is the package of the file that go generate found, in the current folder.
		if filepath.Dir(goTypes.out) == "." {
			pkg = cmp.Or(pkg, in.getenv("GOPACKAGE"))
		}
		if pkg = cmp.Or(pkg, filepath.Base(folder)); !token.IsIdentifier(pkg) || pkg == "_" {
			return nil, fmt.Errorf("%q cannot name a Go package; choose a name with --package", pkg)
		}
		return gen.Go(pkg, inputs)
	})
	golang.Flags().StringVar(&pkg, "package", "", "the package's `NAME` (default: go generate's, else the output folder's)")
	golang.Example += "\n  //go:generate hark gen go -o types.go ../schemas"

	command.AddCommand(golang, new(generator).command(in, "ts", "TypeScript types for scripts", gen.TypeScript))
	return command
}

// generator holds the flags that both languages take.
type generator struct {
	connection
	subjects []string
	out      string
}

func (g *generator) command(in *invocation, language, what string, generate func([]gen.Input) ([]byte, error)) *cobra.Command {
	command := &cobra.Command{
		Use:   language + " [FILE.avsc | DIR]...",
		Short: "Write " + what,
		Example: fmt.Sprintf("  hark gen %[1]s -o types.%[1]s schemas\n"+
			"  hark gen %[1]s --subject orders-value -X schema.registry.url=http://localhost:8081", language),
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths)+len(g.subjects) == 0 {
				return badUsage(errors.New("name .avsc files, a folder of them, or a --subject"))
			}
			inputs, err := schemaFiles(paths)
			if err != nil {
				return badUsage(err)
			}
			fetched, err := g.fetch(command.Context(), in)
			if err != nil {
				return err
			}
			code, err := generate(append(inputs, fetched...))
			if err != nil {
				return badUsage(err)
			}
			return g.write(in, code)
		},
	}
	g.registerWithApp(command)
	command.Flags().StringArrayVar(&g.subjects, "subject", nil, "use the latest version of a registry's `SUBJECT`; may be repeated")
	command.Flags().StringVarP(&g.out, "out", "o", "", "write to `FILE`, not to standard output")
	return command
}

func schemaFiles(args []string) (inputs []gen.Input, err error) {
	var paths []string
	for _, arg := range args {
		// go generate runs no shell, so a pattern arrives as it was typed.
		if matches, _ := filepath.Glob(arg); len(matches) > 0 && strings.Contains(arg, "*") {
			paths = append(paths, matches...)
		} else {
			paths = append(paths, arg)
		}
	}
	files, err := schema.ReadFiles(paths...)
	if err == nil && len(files) == 0 && len(args) > 0 {
		err = fmt.Errorf("there is no .avsc file in %s", strings.Join(args, ", "))
	}
	for _, file := range files {
		inputs = append(inputs, gen.Input{Label: file.Stem(), Schema: file.Schema})
	}
	return inputs, err
}

func (g *generator) fetch(ctx context.Context, in *invocation) (inputs []gen.Input, err error) {
	if len(g.subjects) == 0 {
		return nil, nil
	}
	cfg, err := g.config(in)
	if err != nil {
		return nil, err
	}
	client, err := registry.New(cfg.Kafka)
	if err != nil {
		return nil, badUsage(err)
	}
	for _, subject := range g.subjects {
		latest, err := client.Latest(ctx, subject)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, gen.Input{Label: subject, Schema: latest.Schema})
	}
	return inputs, nil
}

// write replaces only what gen wrote: a slip such as `-o schemas/*.avsc` must not cost a file.
func (g *generator) write(in *invocation, code []byte) error {
	if g.out == "" {
		_, err := in.Stdout.Write(code)
		return err
	}
	if info, err := os.Stat(g.out); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if old, _ := os.ReadFile(g.out); !bytes.Contains(old, []byte("// Code generated ")) {
			return badUsage(fmt.Errorf("%s exists and is not generated code; remove it, or choose another file", g.out))
		}
	}
	if err := os.MkdirAll(filepath.Dir(g.out), 0o777); err != nil {
		return err
	}
	return os.WriteFile(g.out, code, 0o666)
}
