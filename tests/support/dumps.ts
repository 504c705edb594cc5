// Made-up files, each in the form that one kind of tool writes. Each gives `shop.items` the rows of `twoItems`.
export const twoItems = "1\tkettle\n2\tlämp";

const rows = "(1,'kettle'),(2,'lämp')";
const items = "CREATE TABLE items (id INT PRIMARY KEY, title VARCHAR(40) NOT NULL)";
const stock = `CREATE DATABASE shop;\nUSE shop;\n${items.replace("items", "stock")};\nINSERT INTO stock VALUES ${rows};\n`;

export const mariadbDump = (body: string, firstLine = "/*M!999999\\- enable the sandbox mode */ ") => `${firstLine}
-- MariaDB dump 10.19-11.4.4-MariaDB, for debian-linux-gnu (x86_64)
--
-- Host: localhost    Database: shop
-- ------------------------------------------------------
/*!40101 SET NAMES utf8mb4 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*M!100616 SET @OLD_NOTE_VERBOSITY=@@NOTE_VERBOSITY, NOTE_VERBOSITY=0 */;
${body}
/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;

-- Dump completed on 2030-01-01  0:00:00
`;

export const phpMyAdminDump = `-- phpMyAdmin SQL Dump
-- version 5.2.1

SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
SET time_zone = "+00:00";

--
-- Database: \`wp_old\`
--

-- --------------------------------------------------------

CREATE TABLE \`items\` (
  \`id\` int(11) NOT NULL,
  \`title\` varchar(40) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8;

INSERT INTO \`items\` (\`id\`, \`title\`) VALUES
${rows};

ALTER TABLE \`items\`
  ADD PRIMARY KEY (\`id\`);
COMMIT;
`;

export const dumpsOfEachKind = {
    "phpMyAdmin's, which names no database": phpMyAdminDump,
    "a schema file that uses a database which it does not create": `use shop\n${items};\nINSERT INTO items VALUES ${rows}`,
    "one with a foreign key to part of a key": `CREATE DATABASE shop;\nUSE shop;
CREATE TABLE bins (row_no INT, slot INT, PRIMARY KEY (row_no, slot));
CREATE TABLE items (id INT PRIMARY KEY, title VARCHAR(40), FOREIGN KEY (id) REFERENCES bins (row_no));
INSERT INTO bins VALUES (1, 1), (1, 2), (2, 1);
INSERT INTO items VALUES ${rows};\n`,
    "a managed service's, whose definer is gone": `${stock}/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=\`rdsadmin\`@\`10.%\` SQL SECURITY DEFINER */
/*!50001 VIEW \`items\` AS select * from \`stock\` */;\n`,
    "a schema file with no definers": `${stock}CREATE VIEW items AS SELECT * FROM stock;
CREATE PROCEDURE count_items() SELECT COUNT(*) FROM items;\n`,
    "MariaDB's, with the earlier form of its first line": mariadbDump(
        `${items};\nINSERT INTO items VALUES ${rows};`,
        "/*!999999\\- enable the sandbox mode */ ",
    ),
    "MariaDB's, with its default collation": mariadbDump(
        `CREATE DATABASE /*!32312 IF NOT EXISTS*/ \`shop\` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_uca1400_ai_ci */;
USE \`shop\`;
${items} DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
INSERT INTO items VALUES ${rows};`,
    ),
};
