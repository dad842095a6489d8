package report

import (
	"fmt"
	"io"
)

// Section is a titled list of facts.
type Section struct {
	Title string `json:"title"`
	Facts []Fact `json:"facts"`
}

// Fact is a line of a Section.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Add appends a fact.
func (s *Section) Add(label, format string, args ...any) {
	s.Facts = append(s.Facts, Fact{label, fmt.Sprintf(format, args...)})
}

// WriteSections writes each section after a blank line.
func WriteSections(to io.Writer, sections []Section) error {
	var rows [][]string
	for _, section := range sections {
		rows = append(rows, nil, []string{section.Title})
		for _, fact := range section.Facts {
			rows = append(rows, []string{"  " + fact.Label, fact.Text})
		}
	}
	return writeTable(to, rows)
}
