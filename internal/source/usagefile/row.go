package usagefile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/usage"
)

type row struct {
	key    Key
	pod    string
	millis int64
	cores  float64
	bytes  int64
}

func (h *header) parse(fields []string) (row, error) {
	if len(fields) <= slices.Max(h.position[:kindColumn]) {
		return row{}, fmt.Errorf("%d fields where the header has %d: complete or remove this row", len(fields), len(h.titles))
	}
	if len(fields) > len(h.titles) && !isBlank(fields[len(h.titles):]) {
		return row{}, fmt.Errorf("%d fields where the header has %d: look for a stray %q, as in a number", len(fields), len(h.titles), h.separator)
	}
	var r row
	for c := range columnCount {
		var text string
		if at := h.position[c]; at >= 0 && at < len(fields) {
			text = strings.TrimSpace(fields[at])
		}
		if text == "" && c != kindColumn {
			return row{}, fmt.Errorf("%s is empty: fill it in or remove the row, since a missing value is not zero", c)
		}
		if err := r.set(c, text, h.separator); err != nil {
			return row{}, fmt.Errorf("%s %.40q %w", c, text, err)
		}
	}
	return r, nil
}

func (r *row) set(c column, text string, separator rune) (err error) {
	switch c {
	case timestampColumn:
		r.millis, err = parseTime(text)
	case namespaceColumn:
		r.key.Namespace, err = parseName(text)
	case workloadColumn:
		r.key.Workload, err = parseName(text)
	case containerColumn:
		r.key.Container, err = parseName(text)
	case podColumn:
		r.pod, err = parseName(text)
	case kindColumn:
		r.key.Kind, err = parseKind(text)
	case cpuColumn:
		r.cores, err = parseCores(text, separator)
	case memoryColumn:
		r.bytes, err = parseBytes(text)
	default:
	}
	return err
}

// parseName admits nothing that a spreadsheet or a terminal would act on.
func parseName(text string) (string, error) {
	const maxLength = 253
	name := strings.ToLower(text)
	for i, c := range []byte(name) {
		alphanumeric := 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
		if i == maxLength || !alphanumeric && (i == 0 || i == len(name)-1 || c != '-' && c != '.' && c != '_') {
			return "", errors.New("is not a Kubernetes name: use up to 253 letters, digits, '-' and '.', with a letter or digit at each end")
		}
	}
	return name, nil
}

// parseKind gives each kind one spelling.
func parseKind(text string) (string, error) {
	for _, kind := range [...]string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicaSet", "Rollout", "CloneSet", "ScaledJob"} {
		if strings.EqualFold(text, kind) {
			return kind, nil
		}
	}
	return parseName(text)
}

func parseTime(text string) (int64, error) {
	const earliest, latest = 1, 1e10 // the year 2286
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		switch {
		case strings.ContainsAny(text, "eE") && strings.IndexAny(text, "eE") < len("1.23456789"):
			return 0, errors.New("has lost digits, as in a spreadsheet: format the column as whole numbers")
		case seconds >= latest:
			return 0, errors.New("is too large for Unix seconds: divide milliseconds by 1000")
		case seconds >= 0:
			return max(int64(math.Round(seconds*1000)), earliest), nil
		}
	}
	iso := strings.TrimSuffix(strings.ToUpper(text), " UTC")
	iso = strings.ReplaceAll(strings.Replace(iso, " ", "T", 1), " ", "")
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, iso); err == nil && at.Unix() >= 0 && at.Unix() < latest {
			return max(at.UnixMilli(), earliest), nil
		}
	}
	return 0, errors.New("is not a time: use Unix seconds, or RFC 3339 such as 2026-01-31T09:00:00Z")
}

func parseCores(text string, separator rune) (float64, error) {
	if separator != ',' || !looksGrouped(text) {
		text = strings.Replace(text, ",", ".", 1)
	}
	cores, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("is not a number: write cores with no unit, such as 0.25 for 250m")
	}
	if !(usage.Sample{Cores: cores}).Plausible() {
		return 0, fmt.Errorf("is not between 0 and %d: write cores in use, not a counter or nanocores", usage.MaxCores)
	}
	return cores, nil
}

func parseBytes(text string) (int64, error) {
	bytes, err := strconv.ParseFloat(text, 64)
	if err != nil || looksGrouped(text) {
		return 0, errors.New("is not a plain number: write bytes with no unit or thousands separator, such as 268435456")
	}
	if !(bytes >= 0 && bytes <= usage.MaxBytes) {
		return 0, fmt.Errorf("is not between 0 and %d TiB: write bytes in use", usage.MaxBytes>>40)
	}
	return int64(math.Ceil(bytes)), nil
}

// looksGrouped is true for 1,234 and 1.234, which may or may not be a thousand and more.
func looksGrouped(text string) bool {
	at := strings.IndexAny(text, ".,")
	return at >= 1 && at <= 3 && len(text) == at+4 && text[0] != '0' && !strings.ContainsAny(text, "eE")
}
