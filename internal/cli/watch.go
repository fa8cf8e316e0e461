package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/hark/hark/platform"
)

// quietPeriod lets an editor finish a save, which is often a truncation and a
// write, or a rename.
const quietPeriod = 100 * time.Millisecond

// watchedExtensions leave out editors' swap files and a log kept in the folder.
// Any other file counts once a script imports it.
var watchedExtensions = []string{
	".ts", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json", ".conf", ".properties", ".listener", ".avsc", ".jsonl",
}

// A watcher reports the files that are saved in an app folder. It watches
// directories, because saving by a rename would end a watch on the file itself.
type watcher struct {
	*fsnotify.Watcher
	folder *platform.Folder
	// sources are the real paths of what scripts import, packages aside.
	sources []string
}

func watch(folder *platform.Folder) (*watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", folder.Dir, err)
	}
	w := &watcher{Watcher: notifier, folder: folder}
	return w, w.addDirectories()
}

// follow watches the files that scripts are built from, which may lie outside the folder.
func (w *watcher) follow(sources []string) error {
	w.sources = slices.DeleteFunc(sources, func(file string) bool { return strings.Contains(file, "node_modules") })
	return w.addDirectories()
}

func (w *watcher) addDirectories() error {
	var dirs []string
	err := w.folder.Walk(func(path string, isDir bool) {
		if isDir {
			dirs = append(dirs, realPath(filepath.Join(w.folder.Dir, path)))
		}
	})
	for _, file := range w.sources {
		dirs = append(dirs, filepath.Dir(file))
	}
	for _, dir := range dirs {
		if err == nil || errors.Is(err, fs.ErrNotExist) { // it was removed in the meantime
			err = w.Add(dir)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("watching %s: %w", w.folder.Dir, err)
	}
	return nil
}

// realPath is absolute and has no links, as far as that can be found out. Watching
// only such paths gives each file one name.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute, path)
}

// next waits for files to be saved or removed, and returns their real paths.
func (w *watcher) next(ctx context.Context) (saved []string, err error) {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-quiet:
			return saved, nil
		case err := <-w.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return nil, fmt.Errorf("watching %s: %w", w.folder.Dir, err)
			}
			saved, quiet = append(saved, w.folder.Dir), time.After(quietPeriod)
		case event := <-w.Events:
			paths, err := w.affected(event)
			if err != nil {
				return nil, err
			}
			if len(paths) > 0 {
				saved, quiet = append(saved, paths...), time.After(quietPeriod)
			}
		}
	}
}

// affected returns the watched files that an event is about. For a new directory
// those are the files that were written before it could be watched.
func (w *watcher) affected(event fsnotify.Event) (paths []string, err error) {
	paths = []string{filepath.Clean(event.Name)}
	if info, statErr := os.Stat(event.Name); statErr == nil && info.IsDir() && event.Has(fsnotify.Create) {
		err = w.addDirectories()
		entries, _ := os.ReadDir(event.Name)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(event.Name, entry.Name()))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		ordinary := !strings.HasPrefix(filepath.Base(path), ".") && slices.Contains(watchedExtensions, filepath.Ext(path))
		return event.Op == fsnotify.Chmod || !ordinary && !slices.Contains(w.sources, path)
	}), err
}
