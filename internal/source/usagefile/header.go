package usagefile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

type column int

const (
	timestampColumn column = iota
	namespaceColumn
	workloadColumn
	containerColumn
	podColumn
	cpuColumn
	memoryColumn
	kindColumn // optional
	columnCount
)

// Header is the first line of a usage file, without the optional kind.
const Header = "timestamp,namespace,workload,container,pod,cpu_cores,memory_bytes"

func (c column) String() string {
	return [...]string{"timestamp", "namespace", "workload", "container", "pod", "cpu_cores", "memory_bytes", "kind"}[c]
}

// maxTitleLines is how far down the header may stand.
const maxTitleLines = 20

type header struct {
	line      int
	separator rune
	titles    []string
	position  [columnCount]int // -1 where the column is absent
	found     int
}

// findHeader reads up to and including the first line that names every column. Failing that, it
// describes the line that came closest.
func findHeader(text *bufio.Reader) (header, error) {
	closest := header{line: 1}
	for number := 1; number <= maxTitleLines; number++ {
		line, err := text.ReadString('\n')
		if strings.Contains(strings.TrimSpace(line), "\r") && !strings.ContainsRune(line, 0) && strings.Contains(strings.ToLower(line), "timestamp") {
			return closest, errors.New("lines end in a bare carriage return: save the file with LF or CRLF line ends")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return header{line: number}, err
		}
		if candidate := bestHeader(line); candidate.found > closest.found {
			closest = candidate
			closest.line = number
		}
		if err != nil || closest.found > 0 && len(closest.missing()) == 0 {
			break
		}
	}
	if closest.found < 2 {
		return header{line: 1}, fmt.Errorf("no header found: a usage file is UTF-8 CSV, plain or gzipped, that starts with %s", Header)
	}
	return closest, closest.check()
}

// bestHeader takes the separator with which a line names the most columns.
func bestHeader(line string) (best header) {
	for _, separator := range ",;\t|" {
		if candidate := parseHeader(line, separator); candidate.found > best.found {
			best = candidate
		}
	}
	return best
}

// again reads a row as a header.
func (h *header) again(fields []string) header {
	return bestHeader(strings.Join(fields, string(h.separator)))
}

func parseHeader(line string, separator rune) header {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	titles, _ := reader.Read() // a line that isn't CSV names no column
	h := header{separator: separator}
	for _, title := range titles {
		h.titles = append(h.titles, normalTitle(title))
	}
	for c := range columnCount {
		h.position[c] = slices.Index(h.titles, c.String())
		if h.position[c] >= 0 {
			h.found++
		}
	}
	return h
}

// normalTitle turns "CPU Cores" and "CPU (cores)" into cpu_cores.
func normalTitle(title string) string {
	words := strings.FieldsFunc(strings.ToLower(strings.TrimSpace(title)), func(r rune) bool {
		return strings.ContainsRune(" _-()#\ufeff", r)
	})
	return strings.Join(words, "_")
}

func (h *header) missing() []string {
	var names []string
	for c := range kindColumn {
		if h.position[c] < 0 {
			names = append(names, c.String())
		}
	}
	return names
}

func (h *header) check() error {
	if missing := h.missing(); missing != nil {
		return fmt.Errorf("the header lacks %s: it needs %s", strings.Join(missing, ", "), Header)
	}
	for c := range columnCount {
		if at := h.position[c]; at >= 0 && slices.Contains(h.titles[at+1:], c.String()) {
			return fmt.Errorf("the header has two %s columns: remove one", c)
		}
	}
	return nil
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}
