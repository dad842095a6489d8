// Package usagefile reads usage from a CSV file.
package usagefile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// A file past one of these limits is refused.
const (
	MaxRows       = 20_000_000
	MaxContainers = 100_000
	MaxRowBytes   = 64 << 10
)

// Option says what a file holds, where that is not the usual.
type Option int

// Totals means that a row's CPU may be that of many pods, and so more than one pod could use.
const Totals Option = iota

// Open reads the file at path, which may be gzipped. The series come sorted by name.
func Open(path string, options ...Option) ([]*Series, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the usage file: %w", err)
	}
	defer file.Close()
	return Read(path, file, options...)
}

// Read is Open for a stream. Errors start with name and the line.
func Read(name string, from io.Reader, options ...Option) ([]*Series, error) {
	c := collection{name: name, series: map[Key]*Series{}}
	if err := twice(from, func(r io.Reader) error { return countRows(name, r) }, c.read); err != nil {
		return nil, err
	}
	all := slices.SortedFunc(maps.Values(c.series), func(a, b *Series) int {
		return cmp.Or(
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Container, b.Container))
	})
	if line, err := c.dates.settle(all); err != nil {
		return nil, failure(name, line, err)
	}
	all = adoptKindless(all)
	for _, series := range all {
		series.tidy()
	}
	checks := []func([]*Series) (line int, _ error){checkEpoch, checkStrays, checkBytes}
	if !slices.Contains(options, Totals) {
		checks = append(checks, checkCores)
	}
	for _, check := range checks {
		if line, err := check(all); err != nil {
			return nil, failure(name, line, err)
		}
	}
	return all, nil
}

// collection sorts rows into series.
type collection struct {
	name   string
	header header
	series map[Key]*Series
	dates  dateOrder
}

func (c *collection) read(from io.Reader) error {
	t, err := openText(c.name, from)
	if err != nil {
		return err
	}
	c.header = t.header
	rows := csv.NewReader(t.Reader)
	rows.FieldsPerRecord, rows.ReuseRecord = -1, true
	for line := t.header.line; ; {
		t.budget.renew()
		rows.Comma, rows.TrimLeadingSpace = c.header.separator, c.header.separator != '\t'
		fields, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return failure(c.name, t.header.line+syntax.StartLine, fmt.Errorf("%w: check the quotes in this row", syntax.Err))
		}
		if err != nil {
			return failure(c.name, line+1, err)
		}
		line, _ = rows.FieldPos(0)
		line += t.header.line
		if err := c.add(fields, line); err != nil {
			return failure(c.name, line, err)
		}
	}
	if len(c.series) == 0 {
		return failure(c.name, t.header.line, errors.New("no samples follow the header"))
	}
	return nil
}

func (c *collection) add(fields []string, line int) error {
	if isBlank(fields) {
		return nil
	}
	row, err := c.header.parse(fields)
	if err != nil {
		// Where files were joined, each header holds for the rows below it.
		if next := c.header.again(fields); next.found >= int(columnCount)/2 {
			c.header = next
			return next.check()
		}
		return err
	}
	row.line = int32(line)
	c.dates.see(row.point)
	series := c.series[row.key]
	if series == nil {
		if len(c.series) == MaxContainers {
			return fmt.Errorf("more than %d containers: split the file by namespace", MaxContainers)
		}
		series = &Series{Key: row.key}
		c.series[row.key] = series
	}
	series.add(row.pod, row.point)
	return nil
}

// adoptKindless joins rows without a kind to the only workload of their name that has one.
func adoptKindless(all []*Series) []*Series {
	kinded := map[Key][]*Series{}
	for _, series := range all {
		if key := series.Key; key.Kind != "" {
			key.Kind = ""
			kinded[key] = append(kinded[key], series)
		}
	}
	return slices.DeleteFunc(all, func(series *Series) bool {
		heirs := kinded[series.Key]
		if len(heirs) != 1 {
			return false
		}
		for _, p := range series.points {
			heirs[0].add(series.pods[p.pod], p)
		}
		return true
	})
}
