// Package untyped reads JSON as someone wrote it, where any value may have any shape.
package untyped

// Object is a JSON object.
type Object = map[string]any

// At is the value at a path, or the zero value where the path is missing or holds another type.
func At[T any](value any, path ...string) T {
	for _, name := range path {
		object, _ := value.(Object)
		value = object[name]
	}
	typed, _ := value.(T)
	return typed
}

// Has reports whether there is a value other than null at a path.
func Has(value any, path ...string) bool { return At[any](value, path...) != nil }

// Text is the string at a path, or "".
func Text(value any, path ...string) string { return At[string](value, path...) }

// Objects is the list at a path, with a nil for each item that is no object.
func Objects(value any, path ...string) []Object {
	items := At[[]any](value, path...)
	objects := make([]Object, len(items))
	for i, item := range items {
		objects[i], _ = item.(Object)
	}
	return objects
}
