//! From text to a tree.

#[derive(Clone, Copy)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

pub type Result<T> = std::result::Result<T, (Place, String)>;

/// Any token, with where it is. The end of the text is an empty one.
#[derive(Clone, Copy)]
pub struct Word<'s> {
    pub text: &'s str,
    pub place: Place,
}

#[derive(Default)]
pub struct Program<'s> {
    pub structs: Vec<Struct<'s>>,
    pub functions: Vec<Function<'s>>,
}

/// A name and the name of its type.
pub type Typed<'s> = (Word<'s>, Word<'s>);

pub struct Struct<'s> {
    pub name: Word<'s>,
    pub fields: Vec<Typed<'s>>,
}

pub struct Function<'s> {
    pub name: Word<'s>,
    pub params: Vec<Typed<'s>>,
    pub result: Word<'s>,
    pub body: Vec<Statement<'s>>,
}

pub enum Statement<'s> {
    Let(Word<'s>, Expr<'s>),
    Assign(Expr<'s>, Expr<'s>),
    If(Expr<'s>, Vec<Statement<'s>>, Vec<Statement<'s>>),
    While(Expr<'s>, Vec<Statement<'s>>),
    Return(Expr<'s>),
    Expr(Expr<'s>),
}

/// `word` is the literal, name, field, callee or operator.
pub struct Expr<'s> {
    pub word: Word<'s>,
    pub kind: ExprKind<'s>,
}

pub enum ExprKind<'s> {
    Int(i64),
    String(String),
    Name,
    Field(Box<Expr<'s>>),
    Call(Vec<Expr<'s>>),
    Binary(Box<[Expr<'s>; 2]>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

pub fn parse(text: &str) -> Result<Program<'_>> {
    let mut parser = Parser { words: split(text)?, next: 0 };
    let mut program = Program::default();
    while !parser.peek().text.is_empty() {
        if parser.eat("struct") {
            program.structs.push(Struct { name: parser.name()?, fields: parser.list("{", Parser::typed, "}")? });
        } else {
            parser.expect("fn")?;
            let (name, params) = (parser.name()?, parser.list("(", Parser::typed, ")")?);
            parser.expect(":")?;
            program.functions.push(Function { name, params, result: parser.name()?, body: parser.block()? });
        }
    }
    Ok(program)
}

fn split(text: &str) -> Result<Vec<Word<'_>>> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = Vec::new();
    let mut place = Place { line: 1, column: 1 };
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
            place = Place { line: number, column: (line.len() - rest.len()) as u32 + 1 };
            let len = match first {
                '"' => rest[1..].find('"').ok_or((place, "the string does not end".into()))? + 2,
                '=' | '!' | '<' | '>' if rest[1..].starts_with('=') => 2,
                _ if is_letter(first) => rest.find(|c| !is_letter(c)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            words.push(Word { text: &rest[..len], place });
            rest = rest[len..].trim_start();
        }
    }
    words.push(Word { text: "", place });
    Ok(words)
}

struct Parser<'s> {
    words: Vec<Word<'s>>,
    next: usize,
}

impl<'s> Parser<'s> {
    fn peek(&self) -> Word<'s> {
        self.words[self.next]
    }

    fn take_if(&mut self, test: impl FnOnce(&str) -> bool) -> Option<Word<'s>> {
        Some(self.peek()).filter(|word| test(word.text)).inspect(|_| self.next += 1)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.take_if(|found| found == text).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err((self.peek().place, format!("expected `{text}`"))) }
    }

    fn name(&mut self) -> Result<Word<'s>> {
        self.take_if(|text| text.starts_with(char::is_alphabetic)).ok_or((self.peek().place, "expected a name".into()))
    }

    fn typed(&mut self) -> Result<Typed<'s>> {
        let name = self.name()?;
        self.expect(":")?;
        Ok((name, self.name()?))
    }

    fn list<T>(&mut self, open: &str, item: fn(&mut Self) -> Result<T>, close: &str) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn block(&mut self) -> Result<Vec<Statement<'s>>> {
        self.expect("{")?;
        std::iter::from_fn(|| (!self.eat("}")).then(|| self.statement())).collect()
    }

    fn statement(&mut self) -> Result<Statement<'s>> {
        if self.eat("if") {
            let (condition, then) = (self.expr()?, self.block()?);
            return Ok(Statement::If(condition, then, if self.eat("else") { self.block()? } else { Vec::new() }));
        }
        if self.eat("while") {
            return Ok(Statement::While(self.expr()?, self.block()?));
        }
        let statement = if self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            Statement::Let(name, self.expr()?)
        } else if self.eat("return") {
            Statement::Return(self.expr()?)
        } else {
            let left = self.expr()?;
            if self.eat("=") { Statement::Assign(left, self.expr()?) } else { Statement::Expr(left) }
        };
        self.expect(";").map(|()| statement)
    }

    fn expr(&mut self) -> Result<Expr<'s>> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Expr<'s>> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(word) = self.take_if(|text| operators.contains(&text)) {
            left = Expr { word, kind: ExprKind::Binary(Box::new([left, self.binary(level + 1)?])) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr<'s>> {
        let word = self.peek();
        let leaf = |kind| Expr { word, kind };
        let mut expr = if self.eat("-") {
            leaf(ExprKind::Binary(Box::new([leaf(ExprKind::Int(0)), self.operand()?])))
        } else if self.eat("(") {
            let inner = self.expr()?;
            self.expect(")").map(|()| inner)?
        } else if self.take_if(|text| text.starts_with('"')).is_some() {
            leaf(ExprKind::String(word.text.trim_matches('"').replace("\\n", "\n")))
        } else if self.take_if(|text| text.starts_with(char::is_numeric)).is_some() {
            leaf(ExprKind::Int(word.text.parse().map_err(|cause| (word.place, format!("{cause}")))?))
        } else {
            self.name()?;
            leaf(if self.peek().text == "(" {
                ExprKind::Call(self.list("(", Self::expr, ")")?)
            } else {
                ExprKind::Name
            })
        };
        while self.eat(".") {
            expr = Expr { word: self.name()?, kind: ExprKind::Field(Box::new(expr)) };
        }
        Ok(expr)
    }
}
