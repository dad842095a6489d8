package usagefile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const gzipMagic = "\x1f\x8b"

// text is a file's content after its first header.
type text struct {
	*bufio.Reader
	header header
	// budget is renewed for each row, so that no endless line is ever held in memory.
	budget *rowBudget
}

func openText(name string, from io.Reader) (t text, err error) {
	raw := bufio.NewReaderSize(from, 256<<10)
	from = raw
	if start, _ := raw.Peek(len(gzipMagic)); string(start) == gzipMagic {
		if from, err = gzip.NewReader(raw); err != nil {
			return t, failure(name, 1, err)
		}
	}
	t.budget = &rowBudget{from: transform.NewReader(from, unicode.BOMOverride(transform.Nop)), left: MaxRowBytes}
	t.Reader = bufio.NewReader(t.budget)
	if t.header, err = findHeader(t.Reader); err != nil {
		return t, failure(name, t.header.line, err)
	}
	return t, nil
}

func failure(name string, line int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed file is cut short: copy or export it again")
	}
	return fmt.Errorf("%s:%d: %w", name, line, err)
}

type rowBudget struct {
	from io.Reader
	left int
}

func (b *rowBudget) renew() { b.left = MaxRowBytes }

func (b *rowBudget) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, fmt.Errorf("a row is longer than %d KiB: look for an unclosed quote, or check that this is CSV", MaxRowBytes>>10)
	}
	n, err := b.from.Read(p)
	b.left -= n
	return n, err
}

// countRows refuses a file that is too long, at the pace of reading it and without keeping any of it.
func countRows(name string, from io.Reader) error {
	t, err := openText(name, from)
	if err != nil {
		return err
	}
	for line, rows := t.header.line+1, 0; ; line++ {
		t.budget.renew()
		row, err := t.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			row, err = t.ReadSlice('\n')
		}
		if len(row) > len("\r\n") {
			rows++
		}
		switch {
		case rows > MaxRows:
			return failure(name, line, fmt.Errorf("more than %d rows: split the file by namespace", MaxRows))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return failure(name, line, err)
		}
	}
}

// twice gives the same bytes to two readers in turn. A long pipe waits in a temporary file.
func twice(from io.Reader, first, second func(io.Reader) error) error {
	const mostInMemory = 16 << 20
	again, seekable := from.(io.ReadSeeker)
	var start int64
	var err error
	if seekable {
		start, err = again.Seek(0, io.SeekCurrent)
	}
	if !seekable || err != nil {
		head, err := io.ReadAll(io.LimitReader(from, mostInMemory))
		if err != nil {
			return fmt.Errorf("reading the usage file: %w", err)
		}
		if len(head) < mostInMemory {
			return twice(bytes.NewReader(head), first, second)
		}
		spool, err := os.CreateTemp("", "snug-usage-")
		if err != nil {
			return fmt.Errorf("%w: set TMPDIR, or give the usage as a file", err)
		}
		defer spool.Close()
		// Without a name, it can't outlive an interrupted run.
		_ = os.Remove(spool.Name())
		from, again = io.TeeReader(io.MultiReader(bytes.NewReader(head), from), spool), spool
	}
	if err := first(from); err != nil {
		return err
	}
	if _, err := again.Seek(start, io.SeekStart); err != nil {
		return err
	}
	return second(again)
}
