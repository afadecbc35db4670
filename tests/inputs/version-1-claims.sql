BEGIN TRANSACTION;
CREATE TABLE "f" (
    "ISN" INTEGER NOT NULL,
    PRIMARY KEY ("ISN")
);
INSERT INTO "f" VALUES(1);
CREATE TABLE "f_m" (
    "ISN" INTEGER NOT NULL,
    "m_INDEX" INTEGER NOT NULL,
    "m" INTEGER,
    PRIMARY KEY ("ISN", "m_INDEX")
) WITHOUT ROWID;
INSERT INTO "f_m" VALUES(1,1,1);
CREATE TABLE "target_adapter_positions" (
    "owner" TEXT NOT NULL,
    "target" TEXT,
    "position" TEXT,
    "phase" TEXT,
    "statements" INTEGER,
    PRIMARY KEY ("owner")
);
INSERT INTO "target_adapter_positions" VALUES('0123456789abcdef0123456789abcdef:1','Test','0123456789abcdef0123456789abcdef:1:1',NULL,0);
CREATE TABLE "target_adapter_tables" (
    "id" TEXT NOT NULL,
    "claim" TEXT,
    PRIMARY KEY ("id")
);
INSERT INTO "target_adapter_tables" VALUES('5b9ef65f8e0301d950a71268a20ceefa','{"id":"5b9ef65f8e0301d950a71268a20ceefa","owner":"0123456789abcdef0123456789abcdef:1","source":"Employees","file":"f","stem":"f","tables":[{"path":[],"name":"f","is_made":true,"columns":[[["ISN"],"ISN"]],"made_columns":["ISN"]},{"path":["m",0],"name":"f_m","is_made":true,"columns":[[["ISN"],"ISN"],[["m",1],"m_INDEX"],[["m",0],"m"]],"made_columns":["ISN","m","m_INDEX"]}],"is_dropped":false}');
COMMIT;
