package usagefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type row struct {
	point
	key Key
	pod string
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
		err = r.setTime(text)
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
		err = r.setCores(text, separator)
	case memoryColumn:
		err = r.setBytes(text)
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
