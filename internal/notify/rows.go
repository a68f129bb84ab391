package notify

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"statemig/internal/rowdata"
	"statemig/internal/textfile"
	"statemig/internal/values"
)

// Limits of the broadcast table, which is held in memory as Flink holds broadcast state.
const (
	MaxRowSize  = 16 << 20
	MaxRowsSize = 256 << 20
	// rowOverhead is what a row costs besides its bytes.
	rowOverhead = 32
)

// Rows is the broadcast table, checked against its type.
type Rows struct {
	file string
	rows []tableRow
}

// tableRow is a binary row, which is a fraction of the size of a decoded one.
type tableRow struct {
	line int
	data []byte
}

// ReadRows reads JSON Lines to their end. Every failure is a *textfile.Error.
func (f *Function) ReadRows(file string, input io.Reader) (*Rows, error) {
	rows, shape := &Rows{file: file}, values.OfType(f.table)
	lines := bufio.NewScanner(textfile.NewReader(input))
	lines.Buffer(nil, MaxRowSize)
	line, size := 0, 0
	for lines.Scan() {
		line++
		// Files that were joined with cat have a byte order mark at the start of each.
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		data, err := f.parseRow(shape, text)
		if size += len(data) + rowOverhead; size > MaxRowsSize {
			err = fmt.Errorf("the rows take more than the limit of %d MiB; apply them in several runs", MaxRowsSize>>20)
		}
		if lines.Err() != nil {
			line-- // The line was cut short, and the reason is the better message.
			break
		} else if err != nil {
			return nil, &textfile.Error{File: file, Line: line, Message: err.Error()}
		}
		rows.rows = append(rows.rows, tableRow{line, data})
	}
	err := lines.Err()
	if _, placed := errors.AsType[*textfile.Error](err); placed {
		return nil, textfile.InFile(file, err)
	} else if errors.Is(err, bufio.ErrTooLong) {
		return nil, &textfile.Error{File: file, Line: line + 1, Message: fmt.Sprintf("the line is longer than the limit of %d MiB", MaxRowSize>>20)}
	} else if err != nil {
		return nil, &textfile.Error{File: file, Message: err.Error(), Err: err}
	}
	return rows, nil
}

func (f *Function) parseRow(shape *values.Shape, text []byte) ([]byte, error) {
	const wayOut = "each line must hold one whole JSON object (`jq -c '.[]'` turns an array into that)"
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("not valid JSON: %v; %s", err, wayOut)
	} else if text[0] != '{' {
		return nil, errors.New("the row is not an object; " + wayOut)
	}
	node, err := textfile.ParseYAML("", text)
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		return nil, errors.New(placed.Message)
	}
	row, err := shape.Parse(node)
	if err != nil {
		return nil, fmt.Errorf("the row does not fit the table's type: %w", err)
	}
	if f.rowtime >= 0 && shape.FieldsOf(row)[f.rowtime] == nil {
		return nil, fmt.Errorf("the row has no %s, which is the table's rowtime", shape.Fields[f.rowtime].Name)
	}
	if kind := row.(rowdata.RowValue).Kind; kind != rowdata.Insert {
		return nil, fmt.Errorf("the row is of kind %s, and a broadcast table takes only inserts", kind)
	}
	return rowdata.Encode(nil, f.table, row, rowdata.Plain)
}
