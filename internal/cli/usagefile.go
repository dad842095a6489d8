package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/snug-k8s/snug/internal/source/usagefile"
)

const usageFlagHelp = "CSV `file` of usage, plain or gzipped, or - for standard input"

// readUsage reads the file of a --usage flag, keeping to --namespace if that is given.
func (e *env) readUsage(path string, options ...usagefile.Option) (all []*usagefile.Series, err error) {
	switch path {
	case "":
		return nil, errors.New("--usage is needed: a CSV file with the columns " + usagefile.Header)
	case "-":
		all, err = usagefile.Read("standard input", e.In, options...)
	default:
		all, err = usagefile.Open(path, options...)
	}
	namespace := *e.connection.Namespace
	if err != nil || namespace == "" {
		return all, err
	}
	all = slices.DeleteFunc(all, func(s *usagefile.Series) bool { return s.Namespace != namespace })
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no samples in namespace %q", path, namespace)
	}
	return all, nil
}
