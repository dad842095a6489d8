// Package manifest reads Kubernetes manifests, and edits resources in them without touching another byte.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	stdinName   = "stdin"
	maxFileSize = 16 << 20
)

// Options says how objects are matched with workloads.
type Options struct {
	// Namespace is for objects that name none. If it is empty, they match a workload in any namespace.
	Namespace string
	// Mappings are the paths of the user's tables.
	Mappings []string
	// RefuseBroken makes a broken file an error if it was named, and a note if it was found in a folder.
	RefuseBroken bool
}

// Set is the manifests and Helm values files that were read.
type Set struct {
	options Options
	table   table
	// files is keyed by real path, so that a file reached twice counts once.
	files   map[string]*file
	objects []object
	index   index
	// valuesFiles are the paths that the table maps containers to.
	valuesFiles map[string]bool
	notes       []string
	broken      []error
}

// Read reads files, folders and, for "-", stdin. It goes on past broken files.
func Read(paths []string, stdin io.Reader, options Options) (*Set, error) {
	t, err := loadTable(options.Mappings)
	if err != nil {
		return nil, err
	}
	s := &Set{options: options, table: t, files: map[string]*file{}, valuesFiles: map[string]bool{}}
	for _, entry := range t.Values {
		s.valuesFiles[entry.File] = true
	}
	for _, path := range paths {
		err := s.readPath(path, stdin)
		if _, broken := errors.AsType[*BrokenError](err); broken && !options.RefuseBroken {
			s.broken = append(s.broken, err)
		} else if err != nil {
			return nil, err
		}
	}
	for i := range s.objects {
		if s.objects[i].Namespace == "" {
			s.objects[i].Namespace = options.Namespace
		}
	}
	s.index = indexOf(s.objects, t)
	return s, nil
}

// Notes says what was passed over, and why.
func (s *Set) Notes() []string { return s.notes }

// Broken gives the files that could not be parsed, each as a *BrokenError. None of their objects is in the set.
func (s *Set) Broken() []error { return s.broken }

// Paths gives the files that objects or Helm values were read from.
func (s *Set) Paths() (paths []string) {
	for path, f := range s.files {
		if f.isValues || f.hasObjects {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Set) readPath(path string, stdin io.Reader) error {
	if path == "-" {
		return s.add(&file{name: stdinName}, stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("reading manifests: %w; give a file, a folder, or - for stdin", err)
	case info.IsDir():
		return s.readFolder(path)
	case info.Mode().IsRegular():
		return s.readFile(&file{name: path})
	}
	// A pipe, such as <(kustomize build), can be read like stdin but not written back.
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pipe.Close()
	return s.add(&file{name: path}, pipe)
}

func (s *Set) readFolder(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, relative)
		switch {
		case err != nil && relative == ".":
			return fmt.Errorf("reading manifests in %s: %w", folder, err)
		case err != nil:
			s.passOver(fmt.Errorf("%s: %w", path, err))
		case entry.IsDir() && relative != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			err := s.readFile(&file{name: path, found: true})
			if _, broken := errors.AsType[*BrokenError](err); broken && !s.options.RefuseBroken {
				s.broken = append(s.broken, err)
			} else if err != nil {
				s.passOver(err)
			}
		}
		return nil
	})
}

func (s *Set) readFile(f *file) (err error) {
	if f.path, err = realPath(f.name); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if s.files[f.path] != nil {
		return nil
	}
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", f.name)
	}
	opened, err := os.Open(f.name)
	if err != nil {
		return f.errorAt(1, fmt.Errorf("%w; make it readable", errors.Unwrap(err)))
	}
	defer opened.Close()
	return s.add(f, opened)
}

func (s *Set) add(f *file, from io.Reader) error {
	var err error
	if f.data, err = io.ReadAll(io.LimitReader(from, maxFileSize+1)); err != nil {
		return fmt.Errorf("reading %s: %w", f.name, err)
	}
	if len(f.data) > maxFileSize {
		return f.errorAt(1, fmt.Errorf("larger than %d MiB; split it", maxFileSize>>20))
	}
	if err := f.parse(); errors.Is(err, errTemplate) || err != nil && f.isOtherJSON() {
		s.passOver(err)
		return nil
	} else if err != nil {
		return err
	}
	objects, incomplete, err := f.objects()
	if err != nil {
		return err
	}
	if f.path != "" {
		s.files[f.path], f.isValues = f, s.valuesFiles[f.path]
	}
	s.objects, f.hasObjects = append(s.objects, objects...), len(objects) > 0
	if len(objects) == 0 {
		incomplete = []int{1}
	}
	for _, line := range incomplete {
		if !f.isValues {
			s.passOver(fmt.Errorf("%s:%d: no object with apiVersion, kind and metadata.name", f.name, line))
		}
	}
	return nil
}

// isOtherJSON is true for the likes of tsconfig.json, whose comments make it no JSON and no broken manifest either.
func (f *file) isOtherJSON() bool {
	return f.found && strings.EqualFold(filepath.Ext(f.name), ".json") && !bytes.Contains(f.data, []byte("apiVersion"))
}

func (s *Set) passOver(reason error) { s.notes = append(s.notes, "passed over "+reason.Error()) }

func realPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
