package redact

import (
	"regexp"
	"strings"
)

// rule hides the group named secret of each match, if when agrees. It is given the groups named name and secret.
type rule struct {
	pattern *regexp.Regexp
	when    func(name, secret string) bool
}

func always(_, _ string) bool { return true }

func (m *Mask) addressRules() []rule {
	const notDigest = `(?P<name>sha\d+:)?`
	isLogin := func(digest, _ string) bool { return digest == "" }
	return []rule{
		// A password may hold any character unescaped, and a token may stand in the user's place.
		{regexp.MustCompile(`://[^\s:/@"']*:(?P<secret>[^\s"]+)@` + notDigest), isLogin},
		{regexp.MustCompile(`"\w+://[^\s:/@"]*:(?P<secret>[^"/@\n]+)@`), always},
		{regexp.MustCompile(`://(?P<secret>[^\s:/@"']+)(:|:x-oauth-basic|:\(hidden[-\d]*\))?@`), func(_, user string) bool { return isRandom(user) || isLongHex(user) }},
		{regexp.MustCompile(`https?://(?P<secret>[^\s:/@"']+)@`), always},
		{regexp.MustCompile(`(?:^|[\s="'])[\w.-]+:(?P<secret>[^\s/"][^\s"]*)@` + notDigest), isLogin},
		{regexp.MustCompile(`[?&](?P<name>[\w.-]+)=(?P<secret>[^\s&?"']+)`), func(name, value string) bool {
			return m.Names(name) || name == "key" || name == "code" || name == "p" || isRandom(value) || isLongHex(value)
		}},
		{regexp.MustCompile(`https?://[^\s/"']+/(?P<secret>[^\s?"']+)`), func(_, path string) bool {
			for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == ':' }) {
				if isRandom(part) || isLongHex(part) {
					return true
				}
			}
			return false
		}},
	}
}

// shapeRules know a credential by what stands around it.
func shapeRules() []rule {
	return []rule{
		{regexp.MustCompile(`(?s)PRIVATE KEY[A-Z ]*-----\s*(?P<secret>.*?)\s*(-----END|$)`), always},
		{regexp.MustCompile(`\b(?:Bearer|Basic) +(?P<secret>[\w.~+/=-]{6,})`), func(_, word string) bool { return strings.ContainsAny(word, "0123456789=._-") || isRandom(word) }},
		{regexp.MustCompile(`(?:\s-u|--user)[ =]["']?[^\s:]+:(?P<secret>[^\s"']+)`), always},
		{regexp.MustCompile(`\b(?:mysql\w*|mariadb|sshpass|mongo\w*)\b.*? -p ?(?P<secret>\S+)`), always},
		{regexp.MustCompile(`\bredis-cli\b.*? -a (?P<secret>\S+)`), always},
		{regexp.MustCompile(`(?P<secret>[\w+-]{20,})`), func(_, word string) bool { return isRandom(word) }},
	}
}

// A setting is a way to write a name and its value. The two are matched apart, since a harmless value may hold other settings.
type setting struct{ name, value *regexp.Regexp }

func settingForms() (forms []setting) {
	const (
		name   = `([A-Za-z_][\w.-]*)`
		quoted = `\\"[^"]*"|"(?:\\.|[^"\\])*"|'[^']*'`
		start  = `(?m)^[ \t]*(?:- |-D|--?|export )?["']?`
	)
	for _, form := range [][2]string{
		// A variable in a manifest that a string holds.
		{`\bname["']?\s*[:=]\s*["']?` + name + `["']?,?\s*["']?value["']?\s*[:=]\s*`, `(` + quoted + `|[^\n]+)`},
		// A setting with a line to itself may have spaces in its value.
		{start + name + `["']?[ \t]*[:=][ \t]*`, `([^\r\n]+)`},
		{start + name + `[ \t]+`, `(` + quoted + `|[^\s\\]\S*);?\r?(\n|$)`},
		{name + `\\?["']?[ \t]*(?:=>|[:=])[ \t]*`, `(` + quoted + `|(?:Bearer |Basic )?[^\s&;"']+)`},
		{`\B--?` + name + `["']?(?:,\s*|\s+(?:- |\\\s+)?)`, `(` + quoted + `|[^\s-]\S*)`},
		{`<` + name + `>`, `([^<]+)<`},
	} {
		forms = append(forms, setting{regexp.MustCompile(form[0]), regexp.MustCompile("^" + form[1])})
	}
	return forms
}

// Addresses hides only the credentials in URLs, and so suits a sentence, in which "token: missing" is no setting.
func (m *Mask) Addresses(text string) string { return m.follow(m.addresses, text) }

// Text hides the credentials in a value, a command line or a configuration file.
func (m *Mask) Text(text string) string {
	return m.Addresses(m.follow(m.shapes, m.named(m.blocks(text))))
}

// span is a part of a text.
type span struct{ start, end int }

// cover hides spans that are in order, but for those that overlap an earlier one or are hidden already.
func (m *Mask) cover(text string, spans []span) string {
	var public strings.Builder
	done := 0
	for _, s := range spans {
		if secret := text[s.start:s.end]; s.start >= done && !strings.HasPrefix(secret, "(hidden") {
			public.WriteString(text[done:s.start] + m.hide(secret))
			done = s.end
		}
	}
	return public.String() + text[done:]
}

func (m *Mask) follow(rules []rule, text string) string {
	for _, r := range rules {
		var found []span
		for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
			i := 2 * r.pattern.SubexpIndex("secret")
			if name := r.pattern.ExpandString(nil, "$name", text, match); r.when(string(name), text[match[i]:match[i+1]]) {
				found = append(found, span{match[i], match[i+1]})
			}
		}
		text = m.cover(text, found)
	}
	return text
}

// named hides the value of each setting that has a credential's name.
func (m *Mask) named(text string) string {
	for _, form := range m.settings {
		var found []span
		for _, match := range form.name.FindAllStringSubmatchIndex(text, -1) {
			if len(found) > 0 && match[1] < found[len(found)-1].end || !m.Names(text[match[2]:match[3]]) {
				continue
			}
			if value := form.value.FindStringSubmatchIndex(text[match[1]:]); value != nil {
				found = append(found, span{match[1], match[1] + value[3]})
			}
		}
		text = m.cover(text, found)
	}
	return text
}

// blocks hides the lines that are indented under a credential's name, as in YAML.
func (m *Mask) blocks(text string) string {
	var public strings.Builder
	depth := -1
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := strings.Index(line, content)
		if content != "" && depth >= 0 && (indent > depth || indent == depth && strings.HasPrefix(content, "- ")) {
			line = strings.Replace(line, content, m.hide(content), 1)
		} else if name, opens := strings.CutSuffix(strings.TrimRight(content, "|>+- "), ":"); opens && m.Names(name) {
			depth = indent
		} else if content != "" {
			depth = -1
		}
		public.WriteString(line)
	}
	return public.String()
}

func isMixed(word string) bool {
	return strings.ToLower(word) != word && strings.ToUpper(word) != word && strings.ContainsAny(word, "0123456789")
}

// isRandom tells a generated token from a long name, which changes between letter cases and digits less often.
func isRandom(word string) bool {
	class := func(c byte) byte {
		switch {
		case c >= 'a' && c <= 'z':
			return 'a'
		case c >= 'A' && c <= 'Z':
			return 'A'
		case c >= '0' && c <= '9':
			return '0'
		}
		return '-'
	}
	changes := 0
	for i := 1; i < len(word); i++ {
		// A capital that starts a word is no sign of chance.
		if before, now := class(word[i-1]), class(word[i]); before != now && now != '-' && before != '-' && (before != 'A' || now != 'a') {
			changes++
		}
	}
	return len(word) >= 16 && strings.ToLower(word) != word && changes*4 >= len(word)
}

// isLongHex takes a UUID too.
func isLongHex(word string) bool {
	return len(word) >= 32 && strings.Trim(strings.ToLower(word), "0123456789abcdef-") == ""
}
