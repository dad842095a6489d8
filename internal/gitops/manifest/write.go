package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2/maybe"
)

// WriteDiff prints the edits as a unified diff, which git apply and patch -p1 take.
func (e *Edits) WriteDiff(to io.Writer) error {
	for _, f := range e.files {
		name := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(f.name)), "/")
		diff, err := udiff.ToUnified("a/"+name, "b/"+name, string(f.data), f.lineEdits(), udiff.DefaultContextLines)
		if err == nil {
			_, err = io.WriteString(to, diff)
		}
		if err != nil {
			return fmt.Errorf("writing the diff of %s: %w", f.name, err)
		}
	}
	return nil
}

// lineEdits compares only the lines that were spliced: given a whole file with many changes, udiff gives
// up on a small diff.
func (f editedFile) lineEdits() []udiff.Edit {
	var edits []udiff.Edit
	for rest := f.splices; len(rest) > 0; {
		start := bytes.LastIndexByte(f.data[:rest[0].start], '\n') + 1
		end, count := start, 0
		// Neighbouring lines are taken together, so that they read as one change.
		for ; count < len(rest) && !bytes.Contains(f.data[min(end, rest[count].start):rest[count].start], []byte("\n")); count++ {
			line, _, _ := bytes.Cut(f.data[rest[count].end:], []byte("\n"))
			end = min(rest[count].end+len(line)+1, len(f.data))
		}
		for _, edit := range udiff.Lines(string(f.data[start:end]), string(f.spliced(start, end, rest[:count]))) {
			edits = append(edits, udiff.Edit{Start: start + edit.Start, End: start + edit.End, New: edit.New})
		}
		rest = rest[count:]
	}
	return edits
}

// Write replaces each file atomically. It checks them all first, so that a refusal leaves every one as it was.
func (e *Edits) Write() error {
	var refusals []error
	for _, f := range e.files {
		refusals = append(refusals, f.writable())
	}
	if err := errors.Join(refusals...); err != nil {
		return err
	}
	for _, f := range e.files {
		if err := f.replace(); err != nil {
			return fmt.Errorf("writing %s: %w; it and the files after it are as they were", f.name, err)
		}
	}
	return nil
}

func (f editedFile) writable() error {
	if f.path == "" {
		return fmt.Errorf("%s can't be written back; give -f a file, or use -o diff", f.name)
	}
	now, err := os.ReadFile(f.path)
	if err != nil {
		return fmt.Errorf("checking %s before writing it: %w", f.name, err)
	}
	if !bytes.Equal(now, f.data) {
		return fmt.Errorf("%s has changed since it was read; run the command again", f.name)
	}
	return nil
}

// replace writes to the real path, so that a symlink stays one.
func (f editedFile) replace() error {
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	return maybe.WriteFile(f.path, f.edited, info.Mode().Perm())
}
