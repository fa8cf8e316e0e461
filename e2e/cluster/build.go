package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// scratch holds the clusters and binaries of this test binary.
var scratch string

// Main runs a package's tests, and then stops and deletes what they shared.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "hark-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
	dirs, _ := filepath.Glob(filepath.Join(scratch, "kafka*"))
	for _, dir := range dirs {
		if err := (&Cluster{dir: dir}).stop(); err != nil {
			panic(err)
		}
	}
}

func tempDir(prefix string) (string, error) {
	if scratch == "" {
		return "", errors.New("this package needs: func TestMain(m *testing.M) { cluster.Main(m) }")
	}
	return os.MkdirTemp(scratch, prefix)
}

// Path returns the absolute path of a file in the repository.
func Path(elem ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..", filepath.Join(elem...))
}

// Hark returns the path of the hark binary.
func Hark(t testing.TB) string {
	t.Helper()
	return Build(t, "cmd/hark")
}

var builds sync.Map // of func() (string, error), by directory

// Build builds the command in a directory of the repository, once for a test
// binary, and returns its path.
func Build(t testing.TB, dir string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() (string, error) {
		out, err := tempDir("bin")
		if err != nil {
			return "", err
		}
		binary := filepath.Join(out, filepath.Base(dir))
		_, err = output(exec.Command("go", "build", "-C", Path(dir), "-ldflags=-w", "-o", binary))
		return binary, err
	}))
	binary, err := build.(func() (string, error))()
	Must(t, err)
	return binary
}

// Output runs a command and returns its standard output. If the command fails,
// so does the test, with all that it printed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := output(cmd)
	Must(t, err)
	return out
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), nil
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
