package snowmint

import (
	"database/sql/driver"
	"strconv"
)

// An ID is a number from 0 to 2^63 - 1. It is a string in JSON, since JavaScript rounds numbers
// above 2^53, and a BIGINT in database/sql.
type ID int64

// ParseID reads an ID in decimal, with no sign or space.
func ParseID(text string) (ID, error) {
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, invalid("%q is no ID, which is a decimal number from 0 to 2^63 - 1", text)
	}
	return ID(number), nil
}

// String returns the ID in decimal.
func (id ID) String() string {
	return strconv.FormatInt(int64(id), 10)
}

// MarshalText implements [encoding.TextMarshaler], which makes an ID a string in JSON.
func (id ID) MarshalText() ([]byte, error) {
	return strconv.AppendInt(nil, int64(id), 10), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
// So JSON's numbers are refused, which may have been rounded to another row's ID.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := ParseID(string(text))
	if err == nil {
		*id = parsed
	}
	return err
}

// Value implements [driver.Valuer].
func (id ID) Value() (driver.Value, error) {
	return int64(id), nil
}

// Scan implements [database/sql.Scanner]. It takes an integer or its digits, and never a float.
// For a column that may be NULL, use sql.Null[ID].
func (id *ID) Scan(value any) error {
	switch value := value.(type) {
	case int64:
		if value < 0 {
			return invalid("%d is no ID, which is never negative", value)
		}
		*id = ID(value)
		return nil
	case uint64: // MySQL's BIGINT UNSIGNED
		return id.UnmarshalText(strconv.AppendUint(nil, value, 10))
	case []byte:
		return id.UnmarshalText(value)
	case string:
		return id.UnmarshalText([]byte(value))
	case nil:
		return invalid("NULL is no ID; scan into a sql.Null[snowmint.ID]")
	default:
		return invalid("a %T cannot be scanned into an ID; keep IDs in a BIGINT column", value)
	}
}
