package template

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	gotemplate "text/template"
	"time"
)

// value is a template value with its origin.
type value struct {
	v     any    // nil when absent, and never a nil pointer
	name  string // how the template reached it, for errors
	lacks string // the name of an absent value that went into it as empty text or zero
	// marked is the text of v with marks for the template's own quotes, or "" if it has none.
	marked string
	origin
}

// origin is where a value came from. The zero origin is the config's own text.
type origin struct {
	outside bool // it depends on Data or on a stored variable
	secret  bool // it depends on a secret
	direct  bool // it is a field or a secret as it stands, so nothing has escaped it yet
	listed  bool // it depends on .Parent
	picked  bool // it is a stored variable or what a query found, which nothing has escaped either
}

func (o origin) unescaped() bool { return o.direct || o.picked }

// computed is v as the result of a function of args.
func computed(v any, args ...value) value {
	result := value{v: withoutNilPointer(v)}
	for _, arg := range args {
		result.outside = result.outside || arg.outside
		result.listed = result.listed || arg.listed
		result.secret = result.secret || arg.secret
		result.lacks = cmp.Or(result.lacks, arg.lacks)
	}
	return result
}

// part is a member or an element of v.
func (v value) part(member any, suffix string) value {
	return value{v: withoutNilPointer(member), name: v.name + suffix, lacks: v.lacks, origin: v.origin}
}

// withoutNilPointer keeps nil pointers out of templates. Inside Fluent Bit, dereferencing one can
// end the process before Go gets to recover.
func withoutNilPointer(v any) any {
	if rv := reflect.ValueOf(v); rv.Kind() == reflect.Pointer && rv.IsNil() {
		return nil
	}
	if t, ok := v.(*time.Time); ok {
		return *t
	}
	return v
}

func (v value) isTrue() bool {
	truth, _ := gotemplate.IsTrue(v.v)
	return truth
}

// follow walks a chain of names from v. The arguments belong to the last name.
func (r *render) follow(v value, names []string, args []value) (value, error) {
	for i, name := range names {
		var given []value
		if i == len(names)-1 {
			given = args
		}
		var err error
		if v, err = r.member(v, name, given); err != nil {
			return value{}, err
		}
	}
	return v, nil
}

// member calls a method of v, or reads a field or a key. What JSON does not have is absent, but a
// Go type's members are known, so there an unknown name is a mistake.
func (r *render) member(v value, name string, args []value) (value, error) {
	if object, isObject := v.v.(map[string]any); v.v == nil || isObject && len(args) == 0 {
		return v.part(object[name], "."+name), nil
	}
	rv := reflect.ValueOf(v.v)
	_, isBig := v.v.(*big.Int)
	if method := rv.MethodByName(name); method.IsValid() && !isBig {
		return r.callMethod(v, name, method, args)
	}
	if len(args) > 0 {
		return value{}, fmt.Errorf("%s is %s, which has no method %s", v.name, kindOf(v.v), name)
	}
	if fields := reflect.Indirect(rv); fields.Kind() == reflect.Struct && !isBig {
		field, err := fieldOf(fields.Type(), name)
		if err != nil {
			return value{}, err
		}
		part := v.part(fields.FieldByIndex(field.Index).Interface(), "."+name)
		part.listed = part.listed || name == "Parent"
		return part, nil
	}
	member, _ := lookup(v.v, name)
	return v.part(member, "."+name), nil
}

func (r *render) callMethod(v value, name string, method reflect.Value, args []value) (value, error) {
	if t := method.Type(); t.NumOut() == 0 || t.Out(0) == errorType {
		return value{}, fmt.Errorf("%s gives no value, so a template cannot call it", name)
	}
	f := newFunction(name, method.Interface())
	if err := f.checkCount(len(args)); err != nil {
		return value{}, err
	}
	result, err := f.call(r, args)
	result = computed(result.v, v, result)
	result.name = v.name + "." + name
	// Query and Get only read what is there; other methods that give text have formatted it.
	result.direct = v.direct && (name == "Query" || name == "Get")
	return result, err
}

func fieldOf(t reflect.Type, name string) (reflect.StructField, error) {
	field, ok := t.FieldByName(name)
	if !ok || !field.IsExported() {
		return field, fmt.Errorf("%s has no field or method %s", t.Name(), name)
	}
	return field, nil
}

// lookup reads a key of any map keyed by strings.
func lookup(object any, key string) (any, bool) {
	if m, ok := object.(map[string]any); ok {
		member, found := m[key]
		return member, found
	}
	rv := reflect.ValueOf(object)
	if rv.Kind() != reflect.Map || rv.Type().Key() != stringType {
		return nil, false
	}
	member := rv.MapIndex(reflect.ValueOf(key))
	if !member.IsValid() {
		return nil, false
	}
	return member.Interface(), true
}

// elements returns how many keys and elements range visits, and each of them by its place.
func (v value) elements() (count int, at func(i int) (key, element any), err error) {
	switch rv := reflect.ValueOf(v.v); {
	case v.v == nil:
		return 0, nil, nil
	case rv.CanInt():
		return int(rv.Int()), func(i int) (any, any) { return i, i }, nil
	case rv.Kind() == reflect.Slice:
		return rv.Len(), func(i int) (any, any) { return i, rv.Index(i).Interface() }, nil
	case rv.Kind() == reflect.Map:
		members := make(map[string]any, rv.Len())
		for key, member := range rv.Seq2() {
			// Read now, because the loop may unset a key before it gets there.
			members[key.String()] = member.Interface()
		}
		keys := slices.Sorted(maps.Keys(members))
		return len(keys), func(i int) (any, any) { return keys[i], members[keys[i]] }, nil
	}
	return 0, nil, fmt.Errorf("%s is %s, which range cannot iterate over", v.name, kindOf(v.v))
}

// kindOf describes a value for an error without showing it, since it may be a secret.
func kindOf(v any) string {
	if isNumber(v) {
		return "a number"
	}
	switch reflect.ValueOf(v).Kind() {
	case reflect.Invalid:
		return "null"
	case reflect.Bool:
		return "a boolean"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	case reflect.Map:
		return "an object"
	default:
		return fmt.Sprintf("a %T", v)
	}
}
