package usagefile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/snug-k8s/snug/internal/model/usage"
)

func (p *point) setCores(text string, separator rune) error {
	number, unit := cutUnit(text)
	perCore := 1.0
	switch unit {
	case "":
	case "m":
		perCore = 1e3
	case "u":
		perCore = 1e6
	case "n":
		perCore = 1e9
	default:
		number = ""
	}
	cores, err := parseNumber(number)
	// No pod has a thousand cores, so a bare 1,234 is a decimal, unless commas part the columns.
	if err != nil || looksGrouped(number) && strings.Contains(number, ",") && (separator == ',' || unit != "") {
		return errors.New("is not a number of cores: write it as 0.25 or 250m")
	}
	p.cores = cores / perCore
	if !(usage.Sample{Cores: p.cores}).Plausible() {
		return fmt.Errorf("is not between 0 and %d: write cores in use, not a counter or nanocores", usage.MaxCores)
	}
	if unit != "" {
		p.written |= coresWithUnit
	}
	return nil
}

func (p *point) setBytes(text string) error {
	number, unit := cutUnit(text)
	size := bytesIn(unit)
	bytes, err := parseNumber(number)
	switch {
	case err != nil || size == 0:
		return errors.New("is not a number of bytes: write it as 268435456 or 256Mi")
	case looksGrouped(number) && (unit == "" || strings.Contains(number, ",")):
		return errors.New("may have a thousands separator or a decimal mark: write it as 268435456 or 256Mi")
	}
	bytes *= size
	if !(bytes >= 0 && bytes <= usage.MaxBytes) {
		return fmt.Errorf("is not between 0 and %d TiB: write bytes in use", usage.MaxBytes>>40)
	}
	p.bytes = int64(math.Ceil(bytes))
	if unit != "" {
		p.written |= bytesWithUnit
	}
	return nil
}

// bytesIn knows Kubernetes' units, but for m, which would be a thousandth of a byte. It is zero for any other.
func bytesIn(unit string) float64 {
	if unit == "" || unit == "B" {
		return 1
	}
	power := float64(1 + strings.Index("KMGT", strings.ToUpper(unit[:1])))
	switch suffix := strings.ToLower(unit[1:]); {
	case power > 0 && (suffix == "i" || suffix == "ib"):
		return math.Pow(1024, power)
	case power > 0 && suffix == "" && unit != "m":
		return math.Pow(1000, power)
	default:
		return 0
	}
}

func cutUnit(text string) (number, unit string) {
	number = strings.TrimRightFunc(text, unicode.IsLetter)
	return strings.TrimSpace(number), text[len(number):]
}

// parseNumber takes a decimal point or comma, and thousands separators where they can be nothing else.
func parseNumber(text string) (float64, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, nil
	}
	const separators = ".,' \u00a0\u202f\u2019"
	first, last := strings.IndexAny(text, separators), strings.LastIndexAny(text, separators)
	if first == last && (first < 0 || text[first] == '.' || text[first] == ',') {
		return strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	}
	whole, fraction := text, ""
	if mark := text[last]; mark != text[first] && (mark == '.' || mark == ',') {
		whole, fraction = text[:last], "."+text[last+1:]
	}
	groups := strings.Split(whole, string([]rune(text[first:])[0]))
	for i, group := range groups {
		if group == "" || len(group) > 3 || i > 0 && len(group) < 3 {
			return 0, strconv.ErrSyntax
		}
	}
	return strconv.ParseFloat(strings.Join(groups, "")+fraction, 64)
}

// looksGrouped is true for 1,234 and 1.234, which may or may not be a thousand and more.
func looksGrouped(text string) bool {
	at := strings.IndexAny(text, ".,")
	return at >= 1 && at <= 3 && len(text) == at+4 && text[0] != '0' && !strings.ContainsAny(text, "eE")
}
