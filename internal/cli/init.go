package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hark/hark/script"
)

//go:embed scaffold
var scaffold embed.FS

// appFiles are the scaffold's files that a user goes on to edit.
var appFiles = []string{"hark.conf", "on-order.ts", "samples/orders.jsonl"}

func initCommand(in *invocation) *cobra.Command {
	var typesOnly bool
	command := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a new app folder",
		Long:    "Write an app folder with one listener, its handler, samples, and types for an editor.",
		Example: "  hark init orders && hark dev orders",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := folderArg(args)
			if typesOnly {
				return writeTypes(dir)
			}
			if err := writeApp(dir); err != nil {
				return err
			}
			_, err := fmt.Fprintf(in.Stdout, "Wrote an app folder. Next:\n\n"+
				"  hark dev %[1]s     run it on an embedded broker, and reload it on save\n"+
				"  hark test %[1]s    call the handler on the samples\n"+
				"  hark run %[1]s     run it on your cluster, given -b HOST:PORT or -F client.properties\n", printable(dir))
			return err
		},
	}
	command.Flags().BoolVar(&typesOnly, "types", false, "write only hark.d.ts, and tsconfig.json if there is none")
	return command
}

func writeApp(dir string) error {
	for _, name := range appFiles {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return badUsage(fmt.Errorf("%s exists already; choose another folder, or add only the editor's types with --types", filepath.Join(dir, name)))
		}
	}
	for _, name := range appFiles {
		if err := copyScaffold(dir, name); err != nil {
			return err
		}
	}
	return writeTypes(dir)
}

func writeTypes(dir string) error {
	if _, err := os.Lstat(filepath.Join(dir, "tsconfig.json")); errors.Is(err, fs.ErrNotExist) {
		if err := copyScaffold(dir, "tsconfig.json"); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "hark.d.ts"), []byte(script.Types), 0o666)
}

func copyScaffold(dir, name string) error {
	data, err := scaffold.ReadFile("scaffold/" + name)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
