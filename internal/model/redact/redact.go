// Package redact takes credentials out of what snug prints. It knows one by the name that it goes under, or by its shape.
package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// Mask hides credentials. It gives each its own mark, so that two texts still differ where their credentials do.
type Mask struct {
	// hidden numbers the credentials from 1.
	hidden map[string]int

	capital, secretName, harmlessName, reference, opaque *regexp.Regexp
	settings                                             []setting
	addresses, shapes                                    []rule
}

// New returns a Mask that has hidden nothing yet.
func New() *Mask {
	m := &Mask{
		hidden:  map[string]int{},
		capital: regexp.MustCompile(`([a-z\d])([A-Z])`),
		secretName: regexp.MustCompile(`passw|passphrase|secret|token|credential|authorization|cookie|(api|access|private|license|master)key|` +
			`pass\b|\b(pw|pwd|pin|psk|pat|auth|creds?|dsn|salt|sig|signature|bearer|license)\b|\w keys?\b|\bkey (base|data)\b`),
		harmlessName: regexp.MustCompile(`\b(names?|namespace|ref|file|path|dir|url|uri|endpoint|type|mode|enabled|ttl|seconds|timeout|` +
			`bypass|proxy pass|(topology|label|public) keys?)$|^key$`),
		reference: regexp.MustCompile(`^((?i:bearer|basic) )?(\$\(\w+\)|\$\{\w+\}|\$[A-Z_]+|\(hidden(-\d+)?\)|true|false|)$`),
		opaque:    regexp.MustCompile(`^[A-Za-z\d][^\s/:,]{7,}$`),
	}
	m.addresses, m.shapes, m.settings = m.addressRules(), shapeRules(), settingForms()
	return m
}

// Fresh returns a Mask that numbers its marks from the start.
func (m *Mask) Fresh() *Mask {
	fresh := *m
	fresh.hidden = map[string]int{}
	return &fresh
}

// Hid reports whether the Mask has met a credential.
func (m *Mask) Hid() bool { return len(m.hidden) > 0 }

// hide leaves what only refers to a credential, such as $(TOKEN).
func (m *Mask) hide(secret string) string {
	if m.reference.MatchString(strings.Trim(secret, `"'`)) {
		return secret
	}
	if m.hidden[secret] == 0 {
		m.hidden[secret] = len(m.hidden) + 1
	}
	if number := m.hidden[secret]; number > 1 {
		return fmt.Sprintf("(hidden-%d)", number)
	}
	return "(hidden)"
}

// words spells DB_PASSWORD, dbPassword and --db-password alike.
func (m *Mask) words(name string) string {
	name = strings.ToLower(m.capital.ReplaceAllString(name, "$1 $2"))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" -_./", r) }), " ")
}

// Names reports whether a name is that of a credential, and not of where one is kept.
func (m *Mask) Names(name string) bool {
	words := m.words(name)
	return name == "KEY" || m.secretName.MatchString(words) && !m.harmlessName.MatchString(words)
}

// Holds reports whether a field of an object holds credentials. inside says so of the object itself.
func (m *Mask) Holds(object untyped.Object, field string, inside bool) bool {
	if field != "value" {
		return m.Names(field) || inside && !m.harmlessName.MatchString(m.words(field))
	}
	// A variable's whole value may be a password whatever its name.
	value := untyped.Text(object, field)
	return inside || m.Names(untyped.Text(object, "name")) || m.Names(untyped.Text(object, "key")) ||
		m.opaque.MatchString(value) && (isMixed(value) || isLongHex(value))
}

// Value returns a copy of JSON without its credentials. secret says that its place is one for credentials.
func (m *Mask) Value(value any, secret bool) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case untyped.Object:
		public := untyped.Object{}
		for _, field := range slices.Sorted(maps.Keys(value)) {
			public[field] = m.Value(value[field], m.Holds(value, field, secret))
		}
		return public
	case []any:
		public, afterFlag := make([]any, len(value)), false
		for i, item := range value {
			word, _ := item.(string)
			isFlag := strings.HasPrefix(word, "-")
			public[i] = m.Value(item, secret || afterFlag && !strings.HasPrefix(word, "--"))
			afterFlag = isFlag && !strings.ContainsAny(word, "= ") && m.Names(word) ||
				slices.Contains([]string{"-u", "--user"}, word) && strings.Contains(fmt.Sprint(value[min(i+1, len(value)-1)]), ":")
		}
		return public
	case string:
		if !secret {
			return m.Text(value)
		}
	}
	if secret {
		return m.hide(fmt.Sprint(value))
	}
	return value
}
