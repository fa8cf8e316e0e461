package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Program builds a contender if need be, and returns its command line. In
// that, ${NAME} stands for a variable that the benchmark or the row's Setup sets.
type Program func(context.Context, *Bench) ([]string, error)

// command is a program that is already installed.
func command(line ...string) Program {
	return func(context.Context, *Bench) ([]string, error) { return line, nil }
}

// goProgram is the command in a directory of the repository, such as "cmd/hark". It is
// built as a release is, static.
func goProgram(dir string, args ...string) Program { return builtProgram("CGO_ENABLED=0", dir, args) }

// cgoProgram is for a peer that needs a C library.
func cgoProgram(dir string) Program { return builtProgram("CGO_ENABLED=1", dir, nil) }

func builtProgram(setting, dir string, args []string) Program {
	return func(ctx context.Context, b *Bench) ([]string, error) {
		binary, err := b.once(dir, func() (string, error) {
			binary := filepath.Join(b.scratch, "bin", dir)
			_, err := output(ctx, "env", setting, "go", "build", "-C", inRepo(dir), "-trimpath", "-o", binary)
			return binary, err
		})
		if err != nil {
			return nil, err
		}
		return command(append([]string{binary}, args...)...)(ctx, b)
	}
}

// throughputJVM suits a poll loop. A heap that the JVM grows as it runs costs
// far more CPU a record than a small one that is touched beforehand.
var throughputJVM = []string{"-XX:+UseSerialGC", "-Xms256m", "-Xmn128m", "-XX:+AlwaysPreTouch"}

// javaProgram is a class in contenders/java. The parts are Maven coordinates
// and other source files. A word that starts with -X or -D is for the JVM.
func javaProgram(class string, parts []string, words ...string) Program {
	return func(ctx context.Context, b *Bench) ([]string, error) {
		folder := inRepo("bench/contenders/java")
		resolve := append([]string{"classpath", folder + "/Meter.java", folder + "/" + class + ".java"}, parts...)
		path, err := b.once(fmt.Sprint(resolve), func() (string, error) {
			return output(ctx, inRepo("scripts/kafka"), resolve...)
		})
		jvm, args := []string{"java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", path}, []string{class}
		for _, word := range words {
			if strings.HasPrefix(word, "-X") || strings.HasPrefix(word, "-D") {
				jvm = append(jvm, word)
			} else {
				args = append(args, word)
			}
		}
		return slices.Concat(jvm, args), err
	}
}

// once remembers what a build returned, so that later runs skip it.
func (b *Bench) once(key string, build func() (string, error)) (built string, err error) {
	if b.programs[key] == "" {
		if built, err = build(); err != nil {
			return "", err
		}
		b.programs[key] = built
	}
	return b.programs[key], nil
}

// inRepo returns the absolute path of a file in the repository.
func inRepo(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", path)
}

// output runs a step of preparation and returns what it printed.
func output(ctx context.Context, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
