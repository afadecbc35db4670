"""Compiles a small stand-in for the Java interface, and targets against it."""

import re
import shutil
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tests.needs import need

SDK = "com.softwareag.adabas.targetadapter.sdk"
_OPERATIONS = ("create", "populate", "insert", "update", "delete")
_METHODS = {
    "boolean isServiceOkay()": "return true;",
    "IUserTarget setParameter(String name, HashMap<String, String> values) throws Exception": (
        "targetName = name; return this;"
    ),
    **{f"void {each}(AdabasObjectData data) throws Exception": "" for each in _OPERATIONS},
    "boolean commit(String id) throws Exception": "return true;",
    "void command(String a, int b, int c, String d, String e, String f, String g) "
    "throws Exception": "",
    "void close() throws Exception": "",
    "Object[][] getMetadata()": "return null;",
    "Object[][] getProperties()": "return null;",
    "String getTargetTypeName()": "return null;",
}
_DATA = [
    "String TransactionId",
    "String FileName",
    "String Subscription",
    "int DatabaseNumber",
    "int FileNumber",
    "Date CommitDate",
    "AdabasObject AdabasObject",
    "AdabasObject BeforeObject",
]
_STAND_IN = [
    "public interface IUserTarget {"
    + "enum ParameterType { String, Integer, Boolean, File, Directory, Combo, Table, Group }"
    + "".join(f"{head};" for head in _METHODS)
    + "}",
    "public abstract class AbstractTarget implements IUserTarget { protected String targetName;"
    + "".join(f"public {head} {{ {body} }}" for head, body in _METHODS.items())
    + "}",
    f"public class AdabasObjectData {{ public AdabasObjectData({', '.join(_DATA)}) {{"
    + "".join(f"this.{name} = {name};" for _, name in map(str.split, _DATA))
    + "}"
    + "".join(
        f"private {kind} {name}; public {kind} get{name}() {{ return {name}; }}"
        for kind, name in map(str.split, _DATA)
    )
    + "}",
    """public class AdabasObject implements java.io.Serializable {
        private final Map<String, Object> values = new LinkedHashMap<>();
        private AdabasObject() {}
        public static AdabasObject newObject() { return new AdabasObject(); }
        public void putValue(String name, Object value) { values.put(name, value); }
        public Object evaluateValue(String name) { return values.get(name); }
        public int removeField(String name) { values.remove(name); return values.size(); }
        public Set<String> getKeys() { return values.keySet(); }
        public ArrayList<String> getKeyList() { return new ArrayList<>(values.keySet()); }
    }""",
]


def compiled(package, sources, class_path=()):
    """From each class file's name to its bytes. The first line of a source is the first line of its
    file.
    """
    javac = need(shutil.which("javac"), "A JDK")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source in sources:
            imports = "".join(
                f"import {each}.*; " for each in ("java.util", "java.io", "java.nio.file", SDK)
            )
            file = folder / (re.search(r"(?:class|interface) (\w+)", source)[1] + ".java")
            file.write_text(f"package {package}; {imports}{source}", encoding="utf-8")
        jars = [*class_path, *([] if package == SDK else [sdk_jar(folder)])]
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8", "-d", folder]
        result = subprocess.run(
            [javac, *options, "-cp", ":".join(map(str, [folder, *jars])), *folder.glob("*.java")],
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*.class")
        }


def write_jar(path, files, **manifest):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as jar:
        lines = {"Manifest_Version": "1.0", **manifest}.items()
        jar.writestr(
            "META-INF/MANIFEST.MF",
            "".join(f"{key.replace('_', '-')}: {text}\r\n" for key, text in lines),
        )
        for name, data in files.items():
            jar.writestr(name, data)
    return path


@cache
def _stand_in():
    return compiled(SDK, _STAND_IN)


def sdk_jar(folder):
    return write_jar(folder / "sdk.jar", _stand_in())


def log4j_jars():
    paths = [Path("/usr/share/java", f"log4j-{part}.jar") for part in ("api", "core")]
    need(all(path.exists() for path in paths), "liblog4j2-java")
    return paths


RECORDER = r"""public class Recorder extends AbstractTarget {
    String mode = "";
    void act(String call) throws IOException {
        if (mode.equals("throw in " + call)) throw new IllegalStateException("Köln is closed",
            new IOException("why"));
        if (mode.equals("exit in " + call)) System.exit(3);
        if (mode.equals("hang in " + call)) hang();
        if (mode.equals("log in " + call)) Logging.speak();
        if (mode.equals("read in " + call)) new FileReader("absent");
    }
    static void hang() throws IOException {
        String pid = String.valueOf(ProcessHandle.current().pid());
        File marker = new File(System.getenv("HANGING_FOLDER"), pid);
        for (marker.createNewFile(); ; ) java.util.concurrent.locks.LockSupport.park();
    }
    public Object[][] getMetadata() {
        return new Object[][] {
            {"mode", "Mode", ParameterType.String},
            {"count", "Count", ParameterType.Integer},
            {"colour", "Colour", ParameterType.Combo, List.of("red", "green")},
            {"logins", "Logins", ParameterType.Table,
                new Object[][] {{"user", "User", ParameterType.String}}},
            {"files", "Files", ParameterType.Group,
                new Object[][] {{"file", "File", ParameterType.File}}},
            {"folder", "Folder", ParameterType.Directory},
            {"account", "Account", ParameterType.Group},
            {"loud", "Loud", ParameterType.Boolean},
            {"password", "Password", ParameterType.String},
        };
    }
    public Object[][] getProperties() {
        return new Object[][] {
            {"field", "Field", ParameterType.String},
            {"way", "Way", ParameterType.Combo, new String[] {"a", "b"}}};
    }
    public IUserTarget setParameter(String name, HashMap<String, String> values) throws Exception {
        Recorder other = new Recorder() {};
        other.targetName = name;
        other.mode = values.getOrDefault("mode", "");
        Properties table = new Properties();
        try (InputStream file =
            new FileInputStream(System.getProperty("target.adapter.properties"))) {
            table.load(file);
        }
        other.note("parameters " + new TreeMap<>(values) + " " + new TreeMap<>(table)
            + " " + System.getProperty("it"));
        System.out.println("Grüße 😀 " + values.get("password"));
        other.act("setParameter");
        return other;
    }
    public boolean isServiceOkay() { return targetName != null; }
    public void create(AdabasObjectData data) throws Exception { note("create", data); }
    public void populate(AdabasObjectData data) throws Exception { note("populate", data); }
    public void insert(AdabasObjectData data) throws Exception {
        act("insert");
        note("insert", data);
    }
    public void update(AdabasObjectData data) throws Exception { note("update", data); }
    public void delete(AdabasObjectData data) throws Exception { note("delete", data); }
    public boolean commit(String id) throws Exception {
        note("commit " + id);
        return !mode.equals("refuse");
    }
    public void command(String a, int b, int c, String d, String e, String f, String g)
        throws Exception {
        note("command " + Arrays.asList(a, b, c, d, e, f, g));
    }
    public void close() throws Exception { if (targetName != null) note("close"); }
    void note(String call, AdabasObjectData d) throws Exception {
        note(call + " " + Arrays.asList(d.getTransactionId(), d.getFileName(), d.getSubscription(),
            d.getDatabaseNumber(), d.getFileNumber(), d.getCommitDate().toInstant())
            + " " + show(d.getAdabasObject()) + " " + show(d.getBeforeObject()));
    }
    void note(String line) throws Exception {
        Files.writeString(Path.of(targetName + ".txt"), line + "\n",
            StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
    static String show(Object value) {
        if (value == null) return "null";
        StringJoiner parts = new StringJoiner(" ");
        if (value instanceof AdabasObject) {
            AdabasObject record = (AdabasObject) value;
            for (String key : record.getKeyList())
                parts.add(key + "=" + show(record.evaluateValue(key)));
            return "{" + parts + "}";
        }
        if (value instanceof List) {
            for (Object each : (List<?>) value) parts.add(show(each));
            return "[" + parts + "]";
        }
        Object text = value instanceof Date ? ((Date) value).toInstant() : value;
        if (value instanceof byte[]) text = Arrays.toString((byte[]) value);
        return value.getClass().getSimpleName() + ":" + text;
    }
}"""
_LOGGING = """class Logging {
    static void speak() {
        org.apache.logging.log4j.Logger log = org.apache.logging.log4j.LogManager.getLogger();
        log.debug("too fine"); log.info("fine ${java:version}"); log.warn("careful");
    }
}"""


@cache
def _recorder():
    return compiled("acme", [RECORDER, _LOGGING], log4j_jars())


def recorder_jar(path, files=(), **manifest):
    """Its target writes each call to <name>.txt in the environment's folder, and misbehaves as
    `mode` says.
    """
    return write_jar(path, _recorder() | dict(files), **manifest)
