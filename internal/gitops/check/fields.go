package check

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// fields is a JSON object as someone wrote it, so any value may have any shape.
type fields = untyped.Object

// errPlaceholder is for a value that envsubst or Flux has yet to fill in.
var errPlaceholder = errors.New("a ${placeholder} stands where a number or a quantity belongs")

// decode goes through JSON, whose errors name the field.
func decode[T any](from fields, into *T) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	// Parsing such a quantity takes minutes.
	if regexp.MustCompile(`"\s*[+-]?[0-9.]*[eE][+-]?[0-9]{6,}\s*"`).Match(data) {
		return errors.New("a quantity has an exponent of more than five digits")
	}
	if err = json.Unmarshal(data, into); err != nil && regexp.MustCompile(`\$\{\w`).Match(data) {
		return errPlaceholder
	}
	return err
}
