module snowmint.invalid/snowmint

go 1.24
