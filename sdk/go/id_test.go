package snowmint_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"math"
	"testing"

	"snowmint.invalid/snowmint"
)

const last snowmint.ID = math.MaxInt64

func TestIDIsAStringInJSON(t *testing.T) {
	text, err := json.Marshal(last)
	if string(text) != `"9223372036854775807"` || err != nil {
		t.Fatalf("Marshal = %s, %v", text, err)
	}
	var id snowmint.ID
	if err := json.Unmarshal(text, &id); id != last || err != nil {
		t.Errorf("Unmarshal = %v, %v", id, err)
	}
	for _, text := range []string{`7`, `""`, `"-1"`, `"+1"`, `"1e3"`, `"9223372036854775808"`} {
		if err := json.Unmarshal([]byte(text), &id); err == nil || id != last {
			t.Errorf("Unmarshal(%s) = %v, %v; want an error and no change", text, id, err)
		}
	}
}

func TestIDIsABigintInSQL(t *testing.T) {
	if value, err := driver.DefaultParameterConverter.ConvertValue(last); value != int64(last) || err != nil {
		t.Errorf("as a parameter it is %#v, %v", value, err)
	}
	for _, value := range []any{int64(last), uint64(last), last.String(), []byte(last.String())} {
		var column sql.Null[snowmint.ID]
		if err := column.Scan(value); column.V != last || err != nil {
			t.Errorf("Scan(%#v) = %v, %v", value, column.V, err)
		}
	}
	for _, value := range []any{nil, 7.0, int64(-1), uint64(last) + 1, "seven"} {
		if err := new(snowmint.ID).Scan(value); !errors.Is(err, snowmint.ErrInvalidInput) {
			t.Errorf("Scan(%#v) = %v; want invalid-input", value, err)
		}
	}
}
