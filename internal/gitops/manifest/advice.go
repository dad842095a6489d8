package manifest

import "regexp"

// adviceAt names the slips of typing and pasting that a parser's message hides. It also looks at the lines on
// either side, since the parser may stop at one of them.
func (t text) adviceAt(number int) string {
	near := t.data[t.line(max(number-1, 1)).start:t.line(number+1).end]
	for _, slip := range []struct{ pattern, advice string }{
		{"(?m)^```", "remove the Markdown fence"},
		{`(?m)^(<{7}|={7}|>{7})`, "resolve the merge conflict"},
		// JSON may be indented with tabs, so only a bare key or a dash counts.
		{`(?m)^ *\t\s*(-|[\w./]+:)`, "indent with spaces, not tabs"},
		{`(?m)(^ *|:)\x{A0}`, "replace the no-break spaces with plain ones"},
		{`(?m)^\s*/[/*]`, "remove the comment, which JSON doesn't allow"},
	} {
		if regexp.MustCompile(slip.pattern).MatchString(near) {
			return slip.advice
		}
	}
	return "check the indentation, quotes and brackets around this line"
}
