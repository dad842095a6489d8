package prometheus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// series is one element of an answer.
type series struct {
	Labels map[string]string `json:"metric"`
	// An instant vector fills in Value, and a matrix Points.
	Value  point  `json:"value"`
	Points points `json:"values"`
}

type point struct{ seconds, value float64 }

// UnmarshalJSON reads [time,"value"].
func (p *point) UnmarshalJSON(text []byte) error {
	var one points
	err := one.UnmarshalJSON(text)
	if len(one) > 0 {
		*p = one[0]
	}
	return err
}

type points []point

// UnmarshalJSON reads [[time,"value"],...]. A scan has millions of pairs, too many for reflection.
func (p *points) UnmarshalJSON(text []byte) error {
	for rest := text; ; {
		pair, after, _ := bytes.Cut(rest, []byte("]"))
		seconds, value, found := bytes.Cut(pair[bytes.LastIndexByte(pair, '[')+1:], []byte(","))
		if !found {
			return nil
		}
		at, err := strconv.ParseFloat(string(bytes.TrimSpace(seconds)), 64)
		if err != nil {
			return err
		}
		value = bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(value), []byte(`"`)), []byte(`"`))
		reading, err := strconv.ParseFloat(string(value), 64)
		if err != nil {
			return err
		}
		*p, rest = append(*p, point{at, reading}), after
	}
}

// caveats are what a server says against its own answer.
type caveats struct {
	Warnings []string
	// IsPartial is VictoriaMetrics' way.
	IsPartial bool
}

// decode streams an answer, since client_golang would hold all of it twice. The series is reused for the next.
func decode(body io.Reader, take func(*series) error) (said caveats, err error) {
	decoder := json.NewDecoder(body)
	var status string
	var refused error
	one := series{Labels: map[string]string{}}
	element := func() error {
		clear(one.Labels)
		one.Value, one.Points = point{}, one.Points[:0]
		if err := decoder.Decode(&one); err != nil {
			return err
		}
		refused = take(&one)
		return refused
	}
	var field func() error
	field = func() error {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		switch key {
		case "status":
			return decoder.Decode(&status)
		case "warnings":
			return decoder.Decode(&said.Warnings)
		case "isPartial":
			return decoder.Decode(&said.IsPartial)
		case "data":
			return within(decoder, '{', field)
		case "result":
			return within(decoder, '[', element)
		default:
			return decoder.Decode(&json.RawMessage{})
		}
	}
	err = within(decoder, '{', field)
	if _, interrupted := errors.AsType[interruption](err); interrupted || refused != nil {
		return said, err
	}
	if err == nil && status != "success" {
		err = fmt.Errorf("status %q", status)
	}
	if err != nil {
		return said, fmt.Errorf("the answer is not from a Prometheus API (%w): check --prometheus-url", err)
	}
	return said, nil
}

// within calls member for each member of the object or array that comes next. A null has none.
func within(decoder *json.Decoder, open json.Delim, member func() error) error {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return fmt.Errorf("no %s where one belongs", open)
	}
	for decoder.More() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
