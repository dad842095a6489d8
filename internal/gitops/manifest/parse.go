package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	maxAliasedNodes = 250_000
	maxDepth        = 200
)

var errTemplate = errors.New("a Helm template; render it with helm template, or for snug scan map it to a values file with --mappings")

// BrokenError says why a file can't be read. Its Err reads "cause; fix".
type BrokenError struct {
	File string
	Line int
	Err  error
}

func (e *BrokenError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *BrokenError) Unwrap() error { return e.Err }

// file is YAML or JSON, with the bytes that it came from.
type file struct {
	// name is as the user gave it. path has no symlinks, and is empty for a stream.
	name, path string
	// found is set for a file that was in a folder, and not named.
	found bool
	// isValues is set for Helm values that a mapping names.
	isValues   bool
	hasObjects bool
	// isJSON is set for one JSON value, which an edit must leave JSON.
	isJSON    bool
	data      []byte
	documents []*yaml.Node
	// sources holds the text of each document.
	sources []string
	// readOnly says why the file may not be edited, if so.
	readOnly error
	// aliased holds the nodes that some alias stands for.
	aliased map[*yaml.Node]bool
}

func (f *file) parse() error {
	// The decoder replaces what is malformed, and so can't fail. An edit needs the file's own bytes.
	if text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), f.data); !bytes.HasSuffix(f.data, text) {
		f.data, f.readOnly = text, errors.New("it is UTF-16")
	}
	if !utf8.Valid(f.data) {
		return f.errorAt(f.lineOf(bytes.IndexRune(f.data, utf8.RuneError)), errors.New("not UTF-8; save it in that encoding"))
	}
	action := bytes.Index(f.data, []byte("{{"))
	if action >= 0 && f.inChartTemplates() {
		return f.errorAt(f.lineOf(action), errTemplate)
	}
	f.aliased = map[*yaml.Node]bool{}
	content := bytes.TrimPrefix(f.data, []byte(bom))
	f.isJSON = json.Valid(content)
	parts, linesBefore := jsonStream(content), 0
	if len(parts) > 1 {
		f.readOnly = errors.New("it is a stream of JSON objects")
	}
	for _, part := range parts {
		if err := f.parsePart(part, linesBefore); err != nil {
			return err
		}
		linesBefore += bytes.Count(part, []byte("\n"))
	}
	return nil
}

func (f *file) parsePart(part []byte, linesBefore int) error {
	check := checker{file: f, sizes: map[*yaml.Node]int{}}
	decoder := yaml.NewDecoder(bytes.NewReader(parseable(part)))
	var starts []int
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			f.sources = append(f.sources, textOf(part).cutAt(starts)...)
			return nil
		} else if err != nil {
			return f.syntaxError(err)
		}
		starts = append(starts, document.Line)
		moveDown(&document, linesBefore)
		if _, err := check.size(document.Content[0], 0); err != nil {
			return err
		}
		f.documents = append(f.documents, document.Content[0])
	}
}

// parseable masks the two escapes that JSON has and the parser lacks, keeping every position.
func parseable(data []byte) []byte {
	if !kubeyaml.IsJSONBuffer(data) {
		return data
	}
	return regexp.MustCompile(`\\\\|\\/|\\u[dD][89a-fA-F]`).ReplaceAllFunc(data, func(escape []byte) []byte {
		if escape[1] == 'u' {
			return []byte(`\u4e`)
		}
		return []byte(`\\`)
	})
}

func (f *file) inChartTemplates() bool {
	for dir := filepath.Dir(f.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) != "templates" {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml")); err == nil {
			return true
		}
	}
	return false
}

func (f *file) syntaxError(err error) error {
	// Alerting rules have {{ too, so only Helm's own words make a broken file a template.
	helm := regexp.MustCompile(`\{\{(-|\s*(\.Values|\.Release|\.Chart|(include|template|if|range|with|toYaml)\s))`)
	if action := helm.FindIndex(f.data); action != nil {
		return f.errorAt(f.lineOf(action[0]), errTemplate)
	}
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // The parser leaves line 1 out.
	line = max(line, 1)
	// The parser quotes the name of an unknown alias, which may be a password.
	if alias := regexp.MustCompile(`^unknown anchor '(.*)'`).FindStringSubmatch(parts[2]); alias != nil {
		line = f.lineOf(max(bytes.Index(f.data, []byte("*"+alias[1])), 0))
		return f.errorAt(line, errors.New("not valid YAML or JSON: a value starts with * and names no anchor; put it in quotes"))
	}
	return f.errorAt(line, fmt.Errorf("not valid YAML or JSON: %s; %s", parts[2], textOf(f.data).adviceAt(line)))
}

func (f *file) lineOf(offset int) int { return bytes.Count(f.data[:offset], []byte("\n")) + 1 }

func (f *file) errorAt(line int, err error) error { return &BrokenError{f.name, line, err} }

// checker measures what aliases would expand to, without expanding them.
type checker struct {
	file     *file
	sizes    map[*yaml.Node]int
	expanded int
}

func (c *checker) size(n *yaml.Node, depth int) (int, error) {
	switch {
	case depth > maxDepth:
		return 0, c.file.errorAt(n.Line, fmt.Errorf("nested more than %d deep; flatten it", maxDepth))
	case n.Kind == yaml.AliasNode:
		size, closed := c.sizes[n.Alias]
		if !closed {
			return 0, c.file.errorAt(n.Line, fmt.Errorf("the anchor &%s contains itself; remove this alias", n.Value))
		}
		c.expanded += size
		if c.expanded > maxAliasedNodes {
			return 0, c.file.errorAt(n.Line, fmt.Errorf("aliases expand to more than %d values; use fewer", maxAliasedNodes))
		}
		c.file.aliased[n.Alias] = true
		return size, nil
	case n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Style == yaml.FlowStyle && n.Content[0].Kind == yaml.MappingNode:
		// {{ .Values.name }} happens to be YAML: a mapping whose key is a mapping.
		return 0, c.file.errorAt(n.Line, errTemplate)
	}
	total := 1
	for _, child := range n.Content {
		size, err := c.size(child, depth+1)
		if err != nil {
			return 0, err
		}
		total += size
	}
	if n.Anchor != "" {
		c.sizes[n] = total
	}
	return total, nil
}
