// Package usagefile reads usage from a CSV file.
package usagefile

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file past one of these limits is refused.
const (
	MaxRows       = 20_000_000
	MaxContainers = 100_000
	MaxRowBytes   = 64 << 10
)

// Open reads the file at path, gzipped if its name ends in .gz. The series come sorted by name.
func Open(path string) ([]*Series, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the usage file: %w", err)
	}
	defer file.Close()
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return Read(path, file)
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: named .gz but not gzipped (%w): rename or compress it", path, err)
	}
	return Read(path, unzipped)
}

// Read is Open for a stream. Errors start with name and the line.
func Read(name string, from io.Reader) ([]*Series, error) {
	// The budget is renewed for each row, so that no endless line is ever held in memory.
	budget := &rowBudget{from: transform.NewReader(from, unicode.BOMOverride(transform.Nop))}
	budget.renew()
	text := bufio.NewReader(budget)
	header, err := findHeader(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, header.line, err)
	}

	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = header.separator, -1, true
	rows.TrimLeadingSpace = header.separator != '\t'
	all := collection{header: header, series: map[Key]*Series{}}
	for line := header.line; ; {
		budget.renew()
		fields, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %w: check the quotes in this row", name, header.line+syntax.StartLine, syntax.Err)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%s:%d: the compressed file is cut short: copy or export it again", name, line+1)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line+1, err)
		}
		line, _ = rows.FieldPos(0)
		line += header.line
		if err := all.add(fields); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
	}
	if len(all.series) == 0 {
		return nil, fmt.Errorf("%s:%d: no samples follow the header", name, header.line)
	}
	return all.sorted(), nil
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

// collection sorts rows into series.
type collection struct {
	header header
	series map[Key]*Series
	rows   int
}

func (c *collection) add(fields []string) error {
	if c.rows++; c.rows > MaxRows {
		return fmt.Errorf("more than %d rows: split the file by namespace", MaxRows)
	}
	if c.header.isFiller(fields) {
		return nil
	}
	row, err := c.header.parse(fields)
	if err != nil {
		return err
	}
	series := c.series[row.key]
	if series == nil {
		if len(c.series) == MaxContainers {
			return fmt.Errorf("more than %d containers: split the file by namespace", MaxContainers)
		}
		series = &Series{Key: row.key}
		c.series[row.key] = series
	}
	series.add(row)
	return nil
}

func (c *collection) sorted() []*Series {
	for _, series := range c.series {
		series.tidy()
	}
	return slices.SortedFunc(maps.Values(c.series), func(a, b *Series) int {
		return cmp.Or(
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Container, b.Container))
	})
}
