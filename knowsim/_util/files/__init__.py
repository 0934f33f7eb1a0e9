"""The one way that knowsim reads users' files and writes files for them."""

from knowsim._util.files.documents import parse_json, read_document
from knowsim._util.files.records import read_records, read_table
from knowsim._util.files.rows import GridRow, Row, column_names, normal_name, parse_number
from knowsim._util.files.sheets import read_grid
from knowsim._util.files.text import read_text
from knowsim._util.files.validation import check_version, validate
from knowsim._util.files.writing import csv_text, write_csv, write_jsonl, write_text, write_yaml, yaml_text

__all__ = [
    "GridRow",
    "Row",
    "check_version",
    "column_names",
    "csv_text",
    "normal_name",
    "parse_json",
    "parse_number",
    "read_document",
    "read_grid",
    "read_records",
    "read_table",
    "read_text",
    "validate",
    "write_csv",
    "write_jsonl",
    "write_text",
    "write_yaml",
    "yaml_text",
]
